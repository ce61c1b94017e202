// A double click is one click. Its second half would land on whatever the first has put there, as Stop in place of Ask.

const TAP_MS = 500;
const TAP_PX = 24;
let last = {};

addEventListener("click", (event) => {
  const { timeStamp: time, clientX: x, clientY: y, pointerType } = event;
  const control = event.target.closest("button, a");
  // Not every browser counts taps.
  const tappedAgain = pointerType === "touch" && time - last.time < TAP_MS && Math.hypot(x - last.x, y - last.y) < TAP_PX;
  const mayRepeat = control === last.control && control?.matches(".quiet, .tab");
  if (control && (event.detail > 1 || tappedAgain) && !mayRepeat) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  last = { time, x, y, control };
}, { capture: true });

// Likewise a key that is held down.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches("button, a")) event.preventDefault();
}, { capture: true });
