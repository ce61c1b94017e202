# Spring Boot, and other users of Micrometer.
when: 'http_server_requests_seconds_count{status!=""}'
where: 'uri!~"/actuator.*"'
parts: {route: uri, status: status}
quantities:
  requests: {promql: "sum(rate(http_server_requests_seconds_count{$it}[$window]))"}
  failures: {promql: 'sum(rate(http_server_requests_seconds_count{$it,status=~"5.."}[$window]))'}
  latency: {timer: http_server_requests_seconds}
---
when: 'http_client_requests_seconds_count{client_name!=""}'
parts: {callee: client_name}
links: [{when: http_client_requests_seconds_count, callee: [client_name]}]
quantities:
  outbound latency: {timer: http_client_requests_seconds, per: callee}
  outbound error ratio:
    promql: >-
      100 * (sum(rate(http_client_requests_seconds_count{$it,status=~"5..|IO_ERROR|CLIENT_ERROR"}[$window]))
      or 0 * sum(rate(http_client_requests_seconds_count{$it}[$window])))
      / sum(rate(http_client_requests_seconds_count{$it}[$window]))
    per: callee
---
when: hikaricp_connections_active
thing: {scraped: true}
owns: [hikaricp_, jdbc_connections_]
parts: {pool: pool}
quantities:
  pool connections:
    promql: sum(hikaricp_connections_active{$it})
    limit: sum(hikaricp_connections_max{$it})
    per: pool
    floor: 3
    words: [connections, connection pool]
  pool waiters: {promql: "sum(min_over_time(hikaricp_connections_pending{$it}[1m]))", per: pool}
  pool timeouts:
    promql: round(sum(increase(hikaricp_connections_timeout_total{$it}[$window])))
    per: pool
    floor: 1
    bad_above: 0
---
when: tomcat_threads_busy_threads
thing: {scraped: true}
owns: [tomcat_]
quantities:
  busy threads:
    promql: sum(tomcat_threads_busy_threads{$it})
    limit: sum(tomcat_threads_config_max_threads{$it} > 0)
    floor: 10
