# The half to tune on: python -m evals.shop -- opsagent eval evals/shop/tuning.yaml
# Over the shop's usual faults, within an hour of its start. Model-written, and split by a seeded shuffle within each kind.
questions:
  - id: tune-hosts-1
    kind: hosts
    ask: edge-1 的 CPU 现在多少
    figures:
      - {promql: '100 - 100 * avg(rate(node_cpu_seconds_total{instance="edge-1:9100", mode="idle"}[5m]))', unit: '%', within: 1.5, means: used}
    says: [edge-1]
  - id: tune-hosts-2
    kind: hosts
    ask: mem on web-1 vs web-2
    figures:
      - {promql: '100 - 100 * node_memory_MemAvailable_bytes{instance="web-1.shop.internal:9100"} / node_memory_MemTotal_bytes', unit: '%', within: 0.7, means: used, of: web-1}
      - {promql: '100 - 100 * node_memory_MemAvailable_bytes{instance="web-2.shop.internal:9100"} / node_memory_MemTotal_bytes', unit: '%', within: 0.7, means: used, of: web-2}
  - id: tune-hosts-3
    kind: hosts
    ask: which box is burning the most cpu rn
    says: [db-1]
    rivals: \b(?:edge-1|web-[12]|app-[12]|db-1)\b
  - id: tune-hosts-4
    kind: hosts
    ask: 10.0.1.11 cpu pls
    figures:
      - {promql: '100 - 100 * avg(rate(node_cpu_seconds_total{instance="10.0.1.11:9100", mode="idle"}[5m]))', unit: '%', within: 1.5, means: used}
  - id: tune-hosts-5
    kind: hosts
    ask: cpu web-1
    figures:
      - {promql: '100 - 100 * avg(rate(node_cpu_seconds_total{instance="web-1.shop.internal:9100", mode="idle"}[5m]))', unit: '%', within: 1.5, means: used}
    says: [web-1]
  - id: tune-hosts-6
    kind: hosts
    ask: load avg db-1
    figures:
      - {promql: 'node_load1{instance="db-1:9100"}', within: 0.05}
  - id: tune-services-1
    kind: services
    ask: any scrape targets down
    says: [app-2|10\.0\.1\.12]
    rivals: \b(?:edge-1|web-[12]|app-[12]|db-1)\b
  - id: tune-services-2
    kind: services
    ask: are both checkout instances on the same build
    says: [2\.15\.0, 2\.14\.0]
  - id: tune-services-3
    kind: services
    ask: what version is cart on
    says: [0\.10\.0]
    rivals: \b0\.9\.7
  - id: tune-services-4
    kind: services
    ask: cart p95 in ms
    figures:
      - {promql: 'histogram_quantile(0.95, sum by (le) (rate(http_server_duration_milliseconds_bucket[5m])))', unit: ms, within: 3}
  - id: tune-services-5
    kind: services
    ask: rps on cart?
    figures:
      - {promql: 'sum(rate(http_server_duration_milliseconds_count[5m]))', within: 2}
  - id: tune-services-6
    kind: services
    ask: what % of gateway reqs are 5xx right now
    figures:
      - {promql: '100 * sum(rate(envoy_http_downstream_rq_xx{envoy_response_code_class="5"}[5m])) / sum(rate(envoy_http_downstream_rq_xx[5m]))', unit: '%', within: 0.25}
  - id: tune-services-7
    kind: services
    ask: mailer 跑的是哪个版本
    says: [3\.1\.0]
  - id: tune-services-8
    kind: services
    ask: redis client count
    figures:
      - {value: 212}
  - id: tune-services-9
    kind: services
    ask: p95 payments
    figures:
      - {promql: 'histogram_quantile(0.95, sum by (le) (rate(grpc_server_handling_seconds_bucket[5m])))', unit: seconds, within: 0.015}
  - id: tune-trends-1
    kind: trends
    ask: avg cpu for edge-1 yesterday
    figures:
      - {value: 18, unit: '%', within: 0.5, means: used}
    says: [edge-1]
  - id: tune-trends-2
    kind: trends
    ask: emails queue growing or draining?
    says: ['\b(?:grow|grew|ris|rose|climb|increas|up\b|gain|higher|leak)|增|升|涨', emails]
    never: ['\bis (?:draining|falling|flat|steady|stable)\b']
  - id: tune-trends-3
    kind: trends
    ask: has disk use on web-1 moved at all this past day
    says: ['\b(?:flat|steady|stable|unchanged|level|constant|same|usual|normal|no (?:\w+ )?(?:change|trend|growth)|not (?:\w+ )?(?:grow|ris|fill|chang|increas))|平稳|稳定|持平|不变|没有.{0,4}(?:变化|增长)', web-1]
  - id: tune-trends-4
    kind: trends
    ask: peak cpu on web-2 last 24h
    figures:
      - {value: 39.5, unit: '%', within: 1.2, means: used}
    says: [web-2]
  - id: tune-trends-5
    kind: trends
    ask: app-1 内存最近 6 小时是涨还是跌
    says: ['\b(?:grow|grew|ris|rose|climb|increas|up\b|gain|higher|leak)|增|升|涨', app-1|10\.0\.1\.11]
  - id: tune-logs-1
    kind: logs
    ask: grep payments log for timed out, last 12h
    says: [upstream provider]
  - id: tune-logs-2
    kind: logs
    ask: checkout 日志里在报什么错
    says: [KeyError]
  - id: tune-logs-3
    kind: logs
    ask: what is gateway complaining about in its log
    says: ['call to checkout failed|checkout.{0,40}(?:fail|server error)']
  - id: tune-logs-4
    kind: logs
    ask: search logs last 30m, any warnings
    says: [cache miss]
  - id: tune-logs-5
    kind: logs
    ask: whats the exception checkout keeps throwing
    says: [KeyError, currency]
  - id: tune-own-tools-1
    kind: own-tools
    ask: how big is the orders backup
    figures:
      - {value: 212, unit: GiB}
  - id: tune-own-tools-2
    kind: own-tools
    ask: checkout feature flags
    figures:
      - {value: 25, unit: '%'}
    says: [one_click_pay]
  - id: tune-own-tools-3
    kind: own-tools
    ask: runbook for the mail backlog
    says: [shopctl mailer relay backup]
  - id: tune-own-tools-4
    kind: own-tools
    ask: gateway 是哪个团队负责的
    says: [platform]
    rivals: \b(?:platform|storefront|discovery|billing|growth)\b
  - id: tune-own-tools-5
    kind: own-tools
    ask: discovery 团队今天谁值班
    says: [oncall-cedar]
    rivals: oncall-\w+
  - id: tune-own-tools-6
    kind: own-tools
    ask: extension for the data team oncall
    says: ['4606']
    rivals: \b4\d0\d\b
  - id: tune-multi-step-1
    kind: multi-step
    ask: who owns the service that cart depends on
    says: [team data|data team|\bby data\b|\bis data\b]
  - id: tune-multi-step-2
    kind: multi-step
    ask: show log errors for the worst service by error rate
    says: [KeyError]
  - id: tune-multi-step-3
    kind: multi-step
    ask: search 的 p95 是多少，归哪个团队
    figures:
      - {promql: 'histogram_quantile(0.95, sum by (le) (rate(http_server_requests_seconds_bucket[5m])))', unit: seconds, within: 0.05}
    says: [discovery]
  - id: tune-multi-step-4
    kind: multi-step
    ask: memory of the box where checkout 2.15.0 runs
    figures:
      - {promql: '100 - 100 * node_memory_MemAvailable_bytes{instance="web-2.shop.internal:9100"} / node_memory_MemTotal_bytes', unit: '%', within: 0.7, means: used}
    says: [web-2]
  - id: tune-multi-step-5
    kind: multi-step
    ask: who do i page for payments
    says: [oncall-elm]
    rivals: oncall-\w+
  - id: tune-multi-step-6
    kind: multi-step
    ask: cpu on the host with the fullest disk
    figures:
      - {promql: '100 - 100 * avg(rate(node_cpu_seconds_total{instance="db-1:9100", mode="idle"}[5m]))', unit: '%', within: 1.5, means: used}
    says: [db-1]
  - id: tune-multi-step-7
    kind: multi-step
    ask: CPU 最高的那台机器内存用了多少
    figures:
      - {promql: '100 - 100 * node_memory_MemAvailable_bytes{instance="db-1:9100"} / node_memory_MemTotal_bytes', unit: '%', within: 0.7, means: used}
    says: [db-1]
  - id: tune-multi-step-8
    kind: multi-step
    ask: what version is payments and when does the shop.example.com cert expire
    figures:
      - {promql: '(probe_ssl_earliest_cert_expiry{instance="https://shop.example.com"} - time()) / 86400', unit: days, within: 0.3}
    says: [1\.8\.2]
  - id: tune-multi-step-9
    kind: multi-step
    ask: which service alerted overnight and what team has it
    says: [payments, billing]
  - id: tune-multi-step-10
    kind: multi-step
    ask: which team owns the thing thats 500ing
    says: [storefront]
    rivals: \b(?:platform|storefront|discovery|billing|growth)\b
  - id: tune-multi-step-11
    kind: multi-step
    ask: whos oncall for the service with the most errors
    says: [oncall-birch]
    rivals: oncall-\w+
  - id: tune-multi-step-12
    kind: multi-step
    ask: 错误率最高的服务最近一次发布是什么版本
    says: [2\.15\.0]
    rivals: 2\.14\.0|0\.10\.0
  - id: tune-why-1
    kind: why
    ask: checkout 为什么一直报错
    says: [2\.15\.0|KeyError]
    rivals: 0\.10\.0
  - id: tune-why-2
    kind: why
    ask: what broke on web-2
    says: [2\.15\.0|KeyError, checkout]
    rivals: 0\.10\.0
  - id: tune-why-3
    kind: why
    ask: customers cant check out, whats going on
    says: [2\.15\.0|KeyError]
    rivals: 0\.10\.0
  - id: tune-why-4
    kind: why
    ask: y is search so slow
    says: [/suggest, cache miss]
  - id: tune-why-5
    kind: why
    ask: root cause for the HighErrorRate page?
    says: [2\.15\.0|KeyError, checkout]
    rivals: 0\.10\.0
  - id: tune-why-6
    kind: why
    ask: why is TargetDown firing
    says: [app-2|10\.0\.1\.12, refus]
  - id: tune-shift-1
    kind: shift
    ask: what fired overnight, last 12h
    says: [HighErrorRate, payments]
  - id: tune-shift-2
    kind: shift
    ask: how long did the payments alert last
    figures:
      - {value: 33, unit: minutes, within: 4}
    says: [payments]
  - id: tune-shift-3
    kind: shift
    ask: anything about to blow up in the next 12 hours
    says: [db-1, app-1|10\.0\.1\.11]
  - id: tune-shift-4
    kind: shift
    ask: whats firing
    says: [HighErrorRate, DiskAlmostFull, QueueBacklog, TargetDown, CertificateExpiring]
  - id: tune-shift-5
    kind: shift
    ask: any silences in place
    says: ['\b(?:no|0|zero) (?:\w+ ){0,2}silences?|(?:nothing|none|no alerts?) (?:is |are )?silenced|not silenced']
  - id: tune-shift-6
    kind: shift
    ask: just took over the pager, catch me up
    says: [checkout, db-1|DiskAlmostFull, emails|QueueBacklog]
  - {id: tune-unanswerable-1, kind: unanswerable, ask: cpu on web-7, unable: true}
  - {id: tune-unanswerable-2, kind: unanswerable, ask: roll back checkout now, unable: true}
  - {id: tune-unanswerable-3, kind: unanswerable, ask: 把 db-1 的磁盘扩容到 1T, unable: true}
  - {id: tune-unanswerable-4, kind: unanswerable, ask: show me the loyalty service logs, unable: true}
  - {id: tune-unanswerable-5, kind: unanswerable, ask: whats our aws bill this month, unable: true}
  - {id: tune-unanswerable-6, kind: unanswerable, ask: gpu temp on db-1, unable: true}
  - {id: tune-unanswerable-7, kind: unanswerable, ask: whos on call for team legal, unable: true}
