# A look-up on a second model. Its result is labelled as an estimate.
name: lookup_distance
description: Driving distance in miles between two places.
params:
  origin: {type: string}
  destination: {type: string}
examples:
  - {ask: "How far is Denver from Chicago?", params: {origin: Chicago, destination: Denver}}
  - {ask: "miles from Lyon to Milan by road", params: {origin: Lyon, destination: Milan}}
  - {ask: "从北京开车到天津有多远？", params: {origin: 北京, destination: 天津}}
prompt: >-
  What is the driving distance in miles from {{ origin }} to {{ destination }}?
  Reply with the number and the word miles, and nothing else.
model: gpt-5-mini  # a cheaper model on the configured server; the embedded model answers for itself
