name: notify
description: Send a message to the team, when asked to.
params:
  message: {type: string}
examples:
  - {ask: "Tell the team that the deploy is paused", params: {message: The deploy is paused.}}
  - {ask: "send a message to the channel: failover starts at 14:00", params: {message: "Failover starts at 14:00."}}
  - {ask: "Post in Slack that I am looking into the API errors", params: {message: I am looking into the API errors.}}
  - {ask: "notify on-call that the backup finished", params: {message: The backup finished.}}
  - {ask: "Let everyone know the incident is over", params: {message: The incident is over.}}
  - {ask: "page the team, checkout is down", params: {message: Checkout is down.}}
  - {ask: "Send a test notification", params: {message: This is a test.}}
  - {ask: "通知大家今晚十点停机维护", params: {message: 今晚十点停机维护}}
  - {ask: "发条消息到企业微信群：故障已恢复", params: {message: 故障已恢复}}
python: opsagent.tools.builtin.notify:notify
mutates: true
