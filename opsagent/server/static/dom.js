// Builds elements. A string only ever becomes a text node, so nothing that a model or a tool wrote is parsed.

function fill(element, classes, rest) {
  element.classList.add(...classes);
  for (const item of rest.flat(2)) {
    if (item?.constructor === Object) {
      for (const [name, value] of Object.entries(item)) {
        if (typeof value === "function") element.addEventListener(name, value);
        else if (value != null) element.setAttribute(name, value);
      }
    } else if (item) element.append(item);
  }
  return element;
}

/** h("a.link", {href, click() {}}, "text", child): objects hold attributes and listeners. Falsy children are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replaces the children, and gives the keyboard's focus to the control that stands for the one that had it. */
export function redraw(element, ...children) {
  const nameOf = (control) => control.className + (control.getAttribute("href") ?? control.ariaLabel ?? (control.title || control.textContent));
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  element.replaceChildren(...children);
  if (focused) [...element.querySelectorAll("a, button")].find((control) => nameOf(control) === focused)?.focus({ preventScroll: true });
}

export const byId = (id) => document.getElementById(id);
