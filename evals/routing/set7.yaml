name: order_count
description: 查询某一天的订单量和成交额。
params:
  date: {type: date, description: 日期, required: false}
examples:
  - {ask: "昨天的订单量是多少", params: {date: yesterday}}
command: [echo, "{{ date }} 订单 48210 笔，成交额 3921000 元"]
---
name: pay_success_rate
description: 最近十五分钟各支付渠道的成功率。
params:
  channel: {type: string, enum: [alipay, wechat, card], required: false}
command: [echo, "{{ channel }} 成功率 97.8%，失败 132 笔"]
---
name: stock_level
description: Units of a SKU on hand in a warehouse.
params:
  sku: {type: string}
  warehouse: {type: string, required: false}
examples:
  - {ask: "Stock of A-100 in Leeds", params: {sku: A-100, warehouse: Leeds}}
command: [echo, "{{ sku }} {{ warehouse }}: 340 on hand, 55 reserved"]
---
name: active_users
description: Users online right now.
command: [echo, "12840"]
