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
  - {ask: "forty-two times one hundred and five, minus 6", params: {expression: 42 * 105 - 6}}
  - {ask: "3 to the power of 9", params: {expression: 3 ** 9}}
  - {ask: "Add 1.5 hours and 45 minutes", params: {expression: 1.5 hours + 45 minutes to hours}}
  - {ask: "Average of 4, 9 and 20", params: {expression: (4 + 9 + 20) / 3}}
  - {ask: "6 nodes with 32 GB each, how much in total?", params: {expression: 6 * 32 GB}}
  - {ask: "At 75 events per second, how many in a day?", params: {expression: 75 * 60 * 60 * 24}}
  - {ask: "20 jobs/s is how many per hour?", params: {expression: 20 * 60 * 60}}
  - {ask: "18 of 450 failed, what percentage is that?", params: {expression: 18 / 450 to %}}
  - {ask: "It rose from 50 to 65, by what percent?", params: {expression: (65 - 50) / 50 to %}}
  - {ask: "It grows by 5 GB a day with 80 GB left, how long until full?", params: {expression: 80 GB / (5 GB/day)}}
  - {ask: "How much downtime does 99.5% allow in 28 days?", params: {expression: (100 - 99.5) / 100 * 28 days to minutes}}
  - {ask: "How many minutes are in a week?", params: {expression: 1 week to minutes}}
  - {ask: "每分钟 40 个，一天一共多少个？", params: {expression: 40 * 60 * 24}}
  - {ask: "900 除以 15 再加 8 等于多少", params: {expression: 900 / 15 + 8}}
  - {ask: "How many days since 2024-05-10?", params: {expression: today - 2024-05-10}}
  - {ask: "How long until 2031-01-15?", params: {expression: 2031-01-15 - today}}
  - {ask: "What is the remainder of 50 divided by 8?", params: {expression: 50 mod 8}}
  - {ask: "81 的平方根是多少", params: {expression: sqrt(81)}}
  - {ask: "a quarter of 640", params: {expression: 640 / 4}}
  - {ask: "How many years ago was that?", given: "Dune is a 1965 novel. The year is 2021.", params: {expression: 2021 - 1965}}
  - {ask: "How old is it?", given: "Perl was first released in 1987. The year is 2023.", params: {expression: 2023 - 1987}}
  - {ask: "到现在多少年了？多少年前？", given: "Unix was created in 1969. The year is 2022.", params: {expression: 2022 - 1969}}
  - {ask: "How many years between them?", given: "C appeared in 1972. Go appeared in 2009. The year is 2023.", params: {expression: 2009 - 1972}}
  - {ask: "Difference of the two?", given: "mx-1 is using 61.5% of it. mx-2 is using 48.1% of it.", params: {expression: 61.5% - 48.1%}}
  - {ask: "How much is free combined, the sum of both together?", given: "mx-1 has 3.5 GiB free of 8 GiB. mx-2 has 9 GiB free of 16 GiB.", params: {expression: 3.5 GiB + 9 GiB}}
  - {ask: "What if it doubled?", given: "mx-1 is using 14.2% of it, with 85.8% idle.", params: {expression: 14.2% * 2 to %}}
  - {ask: "What is half of what is free?", given: "mx-1 is 70% full, with 30 GiB free of 100 GiB.", params: {expression: 30 GiB / 2}}
  - {ask: "How many of 250 MB would fit?", given: "mx-1 is using 25% of it, with 6 GiB free of 8 GiB.", params: {expression: 6 GiB / 250 MB}}
  - {ask: "If it grows 4 GiB a day, how many days until it is full?", given: "/srv is 82% full, with 36 GiB free of 200 GiB.", params: {expression: 36 GiB / (4 GiB/day)}}
  - {ask: "Divide it by 3", given: "The Matterhorn is 4,478 metres high.", params: {expression: 4478 metres / 3}}
  - {ask: "And if it tripled?", given: "There are 120 waiting.", params: {expression: 120 * 3}}
  - {ask: "Multiply that by 12", given: "There are 55 waiting.", params: {expression: 55 * 12}}
  - {ask: "两者相差多少？", given: "mx-1 has 20 GiB. mx-2 has 12 GiB.", params: {expression: 20 GiB - 12 GiB}}
  - {ask: "12 的平方是多少", params: {expression: 12 ** 2}}
  - {ask: "What date is 30 days after 2024-05-10?", params: {expression: 2024-05-10 + 30 days}}
  - {ask: "What is that in hours?", given: "It is 3 days.", params: {expression: 3 days to hours}}
  - {ask: "How much is free, in MB?", given: "mx-1 is using 25% of it, with 6 GiB free of 8 GiB.", params: {expression: 6 GiB to MB}}
  - {ask: "How long would it take at 20 per second?", given: "There are 900 waiting.", params: {expression: 900 / 20 * 1 second}}
python: opsagent.tools.builtin.calculator:calculate
