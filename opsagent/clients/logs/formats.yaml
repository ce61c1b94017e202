# The formats that the log reader knows. The tests read every `sample`, so a new format needs only an entry here.

# What a collector puts before each line. In the groups, `stream` tells apart writers whose lines interleave,
# `sender` stays in the message, `level` overrules the line's own, and `hint` and `priority` give way to it.
# `ends` holds the texts that the prefix can end in, which are far quicker to look for. Each sample holds the line "ERROR boom".
envelopes:
  store:  # as messages.py writes what the journal, Loki and Elasticsearch return
    pattern: '\S{20}(?: (?P<level>[A-Z]+)| (?P<hint>[a-z]+))?(?: (?P<sender>[^\x1f\n]{1,200}):)?\x1f'
    ends: ["\x1f"]
    sample: "2026-03-01T10:00:00Z info api:\x1fERROR boom"
  cri:  # Docker's JSON lines are rewritten to this
    pattern: '\d{4}-\d\d-\d\dT\S+ (?P<stream>stdout|stderr) (?P<part>[FP])(?: |$)'
    ends: ['F ', 'P ']
    sample: 2026-03-01T10:00:00.1Z stderr F ERROR boom
  rfc5424:
    pattern: '<(?P<priority>\d{1,3})>1 \S+ (?P<stream>(?P<sender>\S+ \S+) \S+) \S+ (?:-|(?:\[(?:[^\]\\\n]|\\.)*+\])++) ?'
    ends: ['- ', '] ']
    sample: <14>1 2026-03-01T10:00:00Z web-1 api 7 - [a b="c"] ERROR boom
  syslog:
    pattern: >-
      (?x)(?:<(?P<priority>\d{1,3})>)?(?:[A-Z][a-z]{2}\ [ \d]?\d\ \d\d:\d\d:\d\d\S*+|\d{4}-\d\d-\d\dT(?![\d:]{8}\.\d{9}Z)\S++)
      \ (?![A-Z]{3,}\ |(?i:info|debug|warn\w*|error|fatal)\ )
      (?P<stream>(?P<sender>\w[\w.-]*+\ (?![A-Z]{3,}:)[\w./@()-]++)(?:\[\d+\])?):(?:\ |$)
    ends: [': ']
    sample: "Mar  1 10:00:00 web-1 api[7]: ERROR boom"
  kubectl-prefix:
    pattern: '\[(?P<stream>(?P<sender>pod/[^\s\]]+))\] (?:\d{4}-\S+\.\d{9}Z )?'
    ends: ['] ', 'Z ']
    sample: "[pod/api-0/app] 2026-03-01T10:00:00.100000000Z ERROR boom"
  compose:
    pattern: '(?!info |debug |warn|error |fatal )(?P<stream>(?P<sender>[a-z][\w.-]*+)) ++\|(?: (?:\d{4}-\S+\.\d{9}Z )?|$)'
    ends: ['| ', 'Z ']
    sample: api-1  | 2026-03-01T10:00:00.100000000Z ERROR boom
  timestamps:  # of `kubectl logs` and `docker logs`
    pattern: '\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}Z (?!std(?:out|err) [FP])'
    ends: ['Z ']
    sample: 2026-03-01T10:00:00.100000000Z ERROR boom

# What programs call each level. Other languages' names are in the word files, under logs.levels.
names:
  other: trace trac trc debug debu dbug dbg verbose vrb fine finer finest info inf information informational
    notice note log i d t v
  warning: warn warning wrn w
  error: error erro eror err severe fail e
  fatal: fatal fata ftl crit critical emerg emergency alert panic pani dpanic f

# Where a line states its level, in the group `level`. The first in the line counts, and what opens the line is
# left out of the message. NAME stands for any name of several letters, and UPPER for one in capitals.
levels:
  klog:
    pattern: '^(?P<level>[IWEF])(?:\d{4}|\d{6}|\d{8}) (?:[\d:.]+ +\d+ \S+\] )?'
    sample: {line: "E0301 10:00:00.100000       1 sync.go:88] lease lost", level: error, message: lease lost}
  ruby:
    pattern: '^(?P<level>[DIWEF]), (?=\[\d)'
    sample: {line: "F, [2026-03-01T10:00:00.1 #7] FATAL -- : gone", level: fatal}
  logrus:
    pattern: '^(?P<level>[A-Z]{4})\[[^\]]{4,40}\]'
    sample: {line: "FATA[0003] cannot bind port", level: fatal, message: cannot bind port}
  android:
    pattern: '^(?P<level>[VDIWEF])/[\w.]+ *(?:\( *\d+\))?:'
    sample: {line: "W/Camera( 12): failed twice", level: warning}
  telegraf:
    pattern: '(?:^|(?<=\dZ ))(?P<level>[DIWE])! '
    sample: {line: "2026-03-01T10:00:00Z E! [agent] no output", level: error}
  celery:
    pattern: '(?<=\d: )(?P<level>UPPER)/[\w-]+\]'
    sample: {line: "[2026-03-01 10:00:00,100: ERROR/MainProcess] no broker", level: error}
  spring:
    pattern: '\b(?P<level>UPPER) +\d+ --- (?:\[[^\]]*\] +)+\S+ +:'
    sample: {line: "2026-03-01T10:00:00.000Z  WARN 1 --- [main] c.s.Cart : slow", level: warning, message: slow}
  logfmt:
    pattern: '(?<![\w?&])(?:(?i:(?:log_?)?level|lvl|sev|severity|prio|priority)|(?:^|(?<=: ))at)="?(?P<level>\w+)"?'
    sample: {line: 'msg="ERROR page was served" level=info', level: other, message: ERROR page was served}
  monolog:
    pattern: '(?<![\w/.])[\w-]+\.(?P<level>UPPER):'
    sample: {line: "[2026-03-01 10:00:00] production.ERROR: mail not sent", level: error, message: mail not sent}
  facility:
    pattern: '\b(?:kern|user|daemon|auth|authpriv|cron|mail|syslog|local\d)\.(?P<level>NAME) '
    sample: {line: "Mar  1 10:00:00 gw daemon.err dnsmasq[7]: no servers", level: error}
  php:
    pattern: '\bPHP (?P<level>Fatal|Warning|Notice)(?: error)?:'
    sample: {line: "[01-Mar-2026 10:00:00 UTC] PHP Warning:  fopen(): failed", level: warning}
  bracketed:
    pattern: '(?:[\[<|] *|\[\w+:)(?P<level>(?i:NAME)) *[\]>|]'
    sample: {line: "[Sun Mar 01 10:00:00.1 2026] [core:crit] [pid 7] no lock", level: fatal}
  capitals:
    pattern: '(?<![\w/=.-])(?P<level>UPPER)(?![\w/=.])'
    sample: {line: "[10:00:00 INF] 3 jobs failed over", level: other}
  leading:  # at the start, after the time, or in a column of its own
    pattern: '(?:^|\t|(?<=:\d\d )|(?<=\dZ )|(?<=[.,]\d{3} ))(?!(?i:log|note|trace|fail|alert|fine|verbose) )(?P<level>(?i:NAME))[:\t ]'
    sample: {line: "info: Microsoft.Hosting[0] no error", level: other}
  redis:
    pattern: '^\d+:[MSCX] \d\d \w{3} \d{4} [\d:.]+ [*.-] (?P<level>)'
    sample: {line: "1:M 01 Mar 2026 10:00:00.123 * Ready after a failure", level: other}

# What a program prints as it dies, with no level. Each is a fatal error.
crashes:
  - {pattern: "^thread '.*' (?:\\(\\d+\\) )?(?:panicked at|has overflowed)", sample: "thread 'main' panicked at 'no stock', src/a.rs:2:5"}
  - {pattern: '^terminate called |^libc\+\+abi.*: terminating', sample: "terminate called after throwing an instance of 'std::bad_alloc'"}
  - {pattern: '^(?:\S+: line \d+: +\d+ )?(?:Aborted|Killed|Bus error|Illegal instruction)(?:$|  | \()', sample: Killed}
  - {pattern: '^SIG(?:SEGV|ABRT|BUS|ILL|FPE):|^Stack overflow|^memory allocation of \d+ bytes', sample: "SIGABRT: abort"}
  - {pattern: '^\*\*\* .* detected \*\*\*|^double free or corruption', sample: "*** stack smashing detected ***: terminated"}

# The record of an HTTP request. Of each list, the first form that fits decides. STATUS, METHOD and PATH stand for those.
requests:
  status:
    - {pattern: '(?:HTTP/[\d.]+\\?"?|\] "[^"]*"|METHOD /\S*") STATUS', sample: '10.0.0.1 - - [01/Mar/2026:10:00:00 +0000] "GET /a?b=1 HTTP/2.0" 502 200'}
    - pattern: '(?:\b(?:http_?|response_?|Downstream|EdgeResponse)?[Ss]tatus(?:_?[Cc]ode)?|[rR]esponse_?[cC]ode)\\?"?[=:] ?\\?"?STATUS'
      sample: '{"level":"info","msg":"done","req":{"method":"GET","url":"/a"},"res":{"statusCode":502}}'
    - {pattern: ' (?:-?\d+/){4}\+?\d+ STATUS', sample: 'haproxy[7]: 10.0.0.1:5 [01/Mar/2026:10:00:00.1] in app/s1 0/0/-1/-1/1 502 200 - - SC-- 1/1/0/0/3 0/0 "GET /a HTTP/1.1"'}
    - {pattern: '\| +STATUS +\|(?=.*METHOD)', sample: '[GIN] 2026/03/01 - 10:00:00 | 502 |  1.2ms | 10.0.0.1 | GET      "/a"'}
    - {pattern: ' STATUS (?:\d+|-) \d+ \d+ "METHOD ', sample: 'https 2026-03-01T10:00:00.1Z app/lb 10.0.0.1:5 - -1 -1 -1 502 - 200 277 "GET https://shop:443/a HTTP/1.1" "curl"'}
    - {pattern: 'METHOD /\S* \S+ \d+ .* STATUS \d+ \d+ \d+$', sample: '2026-03-01 10:00:00 10.0.0.2 GET /a - 443 - 10.0.0.1 curl - 502 3 0 200'}
    - {pattern: 'METHOD\s+(?:\S+\t)?(?:/|http)\S*\s+(?:(?:-+>?|=>|responded|returned|completed|with|status) )*[(\[]?STATUS', sample: 'INFO GET /a -> 502 200ms'}
    - {pattern: '(?:^|[ _][A-Z]+/| )STATUS (?:\d+ )?METHOD (?:/|http)', sample: '[I 260301 10:00:00 web:2348] 502 GET /a (10.0.0.1) 1.2ms'}
    - {pattern: 'METHOD.*[ "]code"?[=:] ?"?STATUS', sample: 'level=info method=GET path=/a code=502'}
    - {pattern: '\bCompleted STATUS [A-Z]', sample: 'path=/a Completed 502 Bad Gateway in 3ms'}
  path:
    - 'METHOD\s+(?:[\w.-]+\t)?"?PATH'
    - '(?i:\b(?:request_?|http_?)?(?:path|uri|url|target|route))\\?"?[=:] ?\\?"?PATH'

# Keys of a JSON line, a document or a stream's labels, the most telling first. A dotted name may be a path.
fields:
  level: level_name levelname log.level level severity_text severityText SeverityText severity Level LogLevel lvl
    loglevel log_level @l @level s sev PRIORITY levelno severity_number severityNumber SeverityNumber
  message: msg message Message MESSAGE short_message log event body.stringValue body.text body Body @m @mt
    textPayload @message
  # A record that states no level and has one of these is an error.
  error: error.message err.message exception.message error err exception @x error.type error.stack_trace
  service: service.name service_name service app kubernetes.labels.app kubernetes.labels.app_kubernetes_io/name
    kubernetes.container.name kubernetes.container_name container container.name container_name
    resource.attributes.service.name unit job
  pod: pod pod_name k8s_pod_name kubernetes.pod.name kubernetes.pod_name k8s.pod.name
    resource.attributes.k8s.pod.name
  namespace: namespace k8s_namespace_name kubernetes.namespace kubernetes.namespace_name k8s.namespace.name
  host: host.name host.hostname hostname host host_name node node_name kubernetes.node.name kubernetes.host instance

# Levels as numbers: each holds from its number up to the next. One field may have several scales.
numbers:
  - fields: severity_number severityNumber SeverityNumber  # OpenTelemetry
    from: {1: other, 13: warning, 17: error, 21: fatal}
    sample: {line: '{"severity_number":17,"body":"no stock"}', level: error, message: no stock}
  - fields: levelno  # Python
    from: {1: other, 30: warning, 40: error, 50: fatal}
    sample: {line: '{"levelno":40,"msg":"no stock"}', level: error}
  - fields: level log.level severity lvl sev PRIORITY  # syslog's to 7, pino's to 60, and Monolog's from 100
    from: {1: fatal, 3: error, 4: warning, 5: other, 40: warning, 50: error, 60: fatal, 100: other, 300: warning,
           400: error, 500: fatal}
    sample: {line: '{"level":50,"msg":"payment declined"}', level: error, message: payment declined}

# Lines that differ only in digits are read once, except in these places. A log that has `when` has `keep` kept.
figures:
  - {when: '" \d\d\d\b', keep: '" [345]\d\d\b', same: '"GET / HTTP/1.1" 200', other: '"GET / HTTP/1.1" 503'}
  - {when: 'tatus\w*"?[=:] ?"?\d', keep: 'tatus\w*"?[=:] ?"?[345]\d\d', same: status=200, other: status=500}
  - {when: 'esponse_?[cC]ode|^(?=.*(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)).*\bcode"?[=:]', keep: 'ode\\?"?[=:] ?\\?"?5\d\d',
     same: response_code=200, other: response_code=502}
  - when: '^(?!.*(?:" \d\d\d\b|tatus\w*"?[=:] ?"?\d))(?=.* [1-5]\d\d\b).*(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|CONNECT|Completed)'
    keep: ' 5[0-39]\d\b'
    same: GET /a 200 3ms
    other: GET /a 502 3ms
  - {when: '[A-Z]/\d\d\d \d+ [A-Z]|/[^\s/]*+(?:\t| [(\[])\d\d\d\b', keep: '5(?<=[\t/(\[]5)[0-39]\d\b', same: GET /a (200), other: GET /a (502)}
  - {when: 'level(?:no)?": ?"?\d', keep: 'level(?:no)?": ?"?(?!30,)\d+', same: '{"level":30}', other: '{"level":50}'}
  - {when: 'PRIORITY": ?"?\d', keep: 'PRIORITY": ?"?\d', same: '{"PRIORITY":"6"}', other: '{"PRIORITY":"3"}'}
  - {when: 'sev": ?"?\d', keep: 'sev": ?"?\d+', same: '{"sev":30}', other: '{"sev":50}'}
  - {when: 'lvl": ?"?\d', keep: 'lvl": ?"?\d+', same: '{"lvl":30}', other: '{"lvl":50}'}
  - {when: 'everity\w*": ?"?\d', keep: 'everity\w*": ?"?\d+', same: '{"severityNumber":9}', other: '{"severityNumber":17}'}
  - {when: '^<\d+>', keep: '<\d{1,3}>', same: "<14>Mar  1 10:00:00 a b: c", other: "<11>Mar  1 10:00:00 a b: c"}
  - {when: '\d (?i:err|fail|exc)', keep: ' 0 [efEF]', same: "ran: 0 failed", other: "ran: 2 failed"}
  - {when: 'iled"?[=:] ?\d', keep: 'iled"?[=:] ?0', same: failed=0, other: failed=2}
  - {when: 'rror"?[=:] ?\d', keep: 'rror"?[=:] ?0', same: error=0, other: error=2}

# What comes before the time of day. MONTH is a month's short name. `either` and `other` are day and month in
# whichever order gives the latest past date. Each sample is 1 March 2026, 10:00 UTC, read on that day.
days:
  - {pattern: '(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[T_ ] ?| - )', sample: "2026-03-01 02:00:00 PST x"}
  - {pattern: '(?P<day>\d\d?)[-/ ](?P<month>MONTH)[-/ ](?P<year>\d{4})[: ]', sample: "[01/Mar/2026:11:00:00 +0100] x"}
  - pattern: '(?P<month>MONTH) +(?P<day>\d\d?),? (?:(?P<year>\d{4}),? )?'
    sample: Sun Mar 01 2026 02:00:00 GMT-0800 (Pacific Standard Time) x
  - {pattern: '(?<=\b[IWEF])(?P<month>\d\d)(?P<day>\d\d) ', sample: "I0301 10:00:00.000001 x"}
  - {pattern: '(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4}),? +', sample: "3/1/2026, 10:00:00 AM x"}
  - {pattern: '(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)[T -]', sample: "20260301 10:00:00 x"}
  - {pattern: '(?:^|(?<=^\[))', sample: "[10:00:00 INF] x"}

# Hours ahead of UTC. Of several, the one is taken that makes the newest line the latest in the past.
zones: {
  Z: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, SAST: 2, WAT: 1, EAT: 3,
  IST: 5.5 2 1, PKT: 5, ICT: 7, WIB: 7, SGT: 8, HKT: 8, PHT: 8, AWST: 8, JST: 9, KST: 9, ACST: 9.5, ACDT: 10.5,
  AEST: 10, AEDT: 11, NZST: 12, NZDT: 13, BRT: -3, ADT: -3, AST: -4 3, EDT: -4, EST: -5, CDT: -5, CST: -6 8,
  MDT: -6, MST: -7, PDT: -7, PST: -8, AKDT: -8, AKST: -9, HST: -10}

# How an error names what it could not reach. It must have one of `when`, in lower case; then the first form that fits
# decides. NAME is any host, ADDRESS one that looks like no plain word, with any port, and SOCKET a path.
# Each form names the far end by the words around it, so that a client's address is never taken.
unreachable:
  when: [refused, 'timed? ?out', deadline exceeded, unreachable, unavailable, no route, no such host, no live upstream,
    reset by peer, broken pipe, prematurely closed, 'econn|enotfound|eai_again|ehost', unknownhost, not known,
    'resolve|translate host|name resolution', '(?:not|n.t|unable to|failed to) (?:connect|reach|establish)',
    'connect(?:ion|\(\))?\b.{0,120}\bfailed', 'error.{0,6} connecting', bad gateway]
  forms:
    - pattern: '(?:unix:|dial unix |socket ["''])SOCKET'
      sample: ['connect() to unix:/run/php.sock failed (2: No such file), client: 10.9.9.9', /run/php.sock]
    - pattern: 'upstream: "\w+://NAME(?::PORT)?'
      sample: ['connect() failed (111: Connection refused) while connecting to upstream, client: 10.9.9.9, upstream: "http://127.0.0.1:8081/pay", host: "shop:80"', '127.0.0.1:8081']
    - pattern: '(?:\blookup |ENOTFOUND |EAI_AGAIN |UnknownHostException: |(?:resolve|translate) (?:host(?: ?name)?:? ["'']?|["'']))NAME(?=["'':,]| on |\s*$)'
      sample: ['dial tcp: lookup db on 10.96.0.10:53: no such host', db]
    - pattern: '\bdial (?:tcp|udp)[46]? ADDRESS'
      sample: ['dial tcp 10.0.0.5:5432: connect: connection refused', '10.0.0.5:5432']
    - pattern: '(?:server (?:at|on)|running on host) ["'']NAME(?:(?:["''](?: \([^)]*\))?, port |:)PORT)?'
      sample: ['connection to server at "db-1" (10.0.0.5), port 5432 failed: timeout expired', 'db-1:5432']
    - pattern: '\(host=''NAME'', port=PORT'
      sample: ["HTTPConnectionPool(host='cart', port=8080): Read timed out.", 'cart:8080']
    - pattern: 'Connect call failed \(''NAME'', PORT'
      sample: ["[Errno 111] Connect call failed ('10.0.0.5', 6379)", '10.0.0.5:6379']
    - pattern: '[Cc]onnect to NAME port PORT'
      sample: ['curl: (7) Failed to connect to cart port 80: Connection refused', 'cart:80']
    - pattern: '\bE(?:CONNREFUSED|TIMEDOUT|HOSTUNREACH|NETUNREACH) ADDRESS'
      sample: ['Error: connect ECONNREFUSED 127.0.0.1:6379', '127.0.0.1:6379']
    - pattern: '(?i:connect(?:ion|ing)?(?: refused| failed| timed out)? to|reach|(?<!client )connection refused(?::| by)|ipv4:) ?(?:(?!client|from|peer)[A-Za-z]+ (?:at )?)??["''(]?(?:\w+://(?:\S*@)?|[\w.-]*/)?ADDRESS'
      sample: ['Error 111 connecting to cache:6379. Connection refused.', 'cache:6379']
    - pattern: '(?:\b(?:Get|Post|Put|Patch|Delete|Head) "|(?i:request (?:to|for)|calling|call to|fetching|for url:|upstream) "?)\w+://(?:\S*@)?NAME(?::PORT)?'
      sample: ['Post "http://pay:9000/charge": context deadline exceeded', 'pay:9000']
    - pattern: '\b(?i:upstream|backend|target|dependency|endpoint|url)(?:_?(?:addr|address|host|url))?"?(?:[=:] ?| )"?(?:\w+://(?:\S*@)?)?ADDRESS'
      sample: ['{"msg":"connection refused","remote_addr":"10.9.9.9:5511","upstream":"10.0.0.5:80"}', '10.0.0.5:80']
