name: queue_backlog
description: Messages waiting in one of the broker's queues.
params:
  queue: {type: string, description: Queue name}
examples:
  - {ask: "How deep is the invoices queue?", params: {queue: invoices}}
  - {ask: "Are messages piling up in webhooks?", params: {queue: webhooks}}
promql: 'queue_depth{queue="{{ queue }}"}'
