name: calculate_sum
description: Add two numbers, such as the hours of two legs of a trip.
params:
  first: {type: number}
  second: {type: number}
examples:
  - {ask: "Total of a 2.5 hour leg and a 4 hour leg?", params: {first: 2.5, second: 4}}
python: travel:add
