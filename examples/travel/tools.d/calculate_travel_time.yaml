# A function from the .py file beside this one. Parameters arrive as keyword arguments, in their types.
name: calculate_travel_time
description: Hours that it takes to cover a distance at a speed.
params:
  distance: {type: number, description: Miles, minimum: 0}
  speed: {type: number, description: Miles per hour, minimum: 1}
examples:
  - {ask: "How long does 120 miles take at 40 mph?", params: {distance: 120, speed: 40}}
  - {ask: "以每小时 50 英里开 200 英里要多久？", params: {distance: 200, speed: 50}}
python: travel:travel_time
