name: calculator
description: Arithmetic, with percentages, units and dates, such as 15% of 240 or 2 TB / (150 MB/s) to hours.
params:
  expression: {type: string}
examples:
  - {ask: "What is 17 * 23 + 4?", params: {expression: 17 * 23 + 4}}
  - {ask: "what's 15% of 240", params: {expression: 15% of 240}}
  - {ask: "How long does it take to copy 2 TB at 150 MB/s?", params: {expression: 2 TB / (150 MB/s) to hours}}
  - {ask: "Convert 90000 seconds to hours", params: {expression: 90000 seconds to hours}}
  - {ask: "How many days between 2024-03-01 and 2024-10-01?", params: {expression: 2024-10-01 - 2024-03-01}}
  - {ask: "Divide 4500 by 12", params: {expression: 4500 / 12}}
  - {ask: "square root of 1764", params: {expression: sqrt(1764)}}
  - {ask: "计算 128 乘以 36", params: {expression: 128 * 36}}
  - {ask: "3.5 小时是多少分钟？", params: {expression: 3.5 hours to minutes}}
python: opsagent.tools.builtin.calculator:calculate
