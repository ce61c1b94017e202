name: clock
description: The current date, weekday and time.
params:
  timezone: {type: string, description: Zone or city, required: false}
examples:
  - {ask: "What time is it?"}
  - {ask: "what's today's date"}
  - {ask: "Which day of the week is it?"}
  - {ask: "What year is it now?"}
  - {ask: "What time is it in Tokyo?", params: {timezone: Tokyo}}
  - {ask: "current time in UTC", params: {timezone: UTC}}
  - {ask: "现在几点了？"}
  - {ask: "伦敦现在是什么时间？", params: {timezone: 伦敦}}
  - {ask: "今天几号，星期几？"}
python: opsagent.tools.builtin.clock:tell_time
