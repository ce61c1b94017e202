# English words, read by language/vocabulary.py. A list is one text with commas between its entries.
# Another language is a file beside this one, with those of these sections that it has words for.

hosts:
  this_machine: this machine

# Two sections are only for scripts other than Latin: `letters`, the ranges of characters of a script without
# spaces, and `full_stops`, which end a sentence with no space after them.

clock:
  here: local, here, system
  # It may follow a place, as in `Tokyo time`.
  suffix: time
  # Places and abbreviations that people name, but that no zone is named after.
  zones:
    Asia/Shanghai: beijing, shenzhen, hangzhou, guangzhou, china
    Asia/Singapore: sgt
    Asia/Tokyo: jst, osaka
    Asia/Seoul: kst, korea
    Asia/Kolkata: india, mumbai, delhi, new delhi, bangalore, bengaluru
    Australia/Sydney: aest, aedt
    Europe/London: uk, bst
    Europe/Paris: france
    Europe/Berlin: cest, germany, frankfurt, munich
    America/New_York: et, est, edt, nyc, boston, washington
    America/Chicago: ct, cdt, dallas, austin
    America/Los_Angeles: pt, pst, pdt, san francisco, seattle, california

runbooks:
  # They say nothing of a symptom, so a search leaves them out.
  filler:
    a, about, after, again, alert, alerts, all, almost, already, also, am, an, and, any, anyone, are, as, at,
    be, because, been, before, being, but, by, can, cant, could, did, do, does, doesn, doing, don, dont, fire,
    fired, fires, firing, fix, follow, for, from, get, gets, getting, give, go, going, got, guide, had,
    handle, happening, has, have, hello, help, here, hey, hi, how, i, idea, if, im, in, into, is, isn, issue,
    it, its, just, keep, keeps, know, like, look, looks, lot, many, me, my, nearly, need, next, no, not, now,
    of, off, ok, on, one, or, our, out, over, paged, playbook, please, pls, plz, problem, procedure, quickly,
    re, really, right, run, runbook, runbooks, s, say, says, see, seem, seems, should, show, since, so, some,
    something, step, steps, still, super, t, tell, than, thanks, that, the, their, them, then, there, these,
    they, think, this, to, today, too, troubleshoot, up, us, ve, very, want, was, way, we, were, what, whats,
    when, where, which, while, who, why, will, with, would, you, your
  # A heading with one of these in it says what to do, not what the alert means.
  action_headings:
    diagnos, mitigat, step, fix, resol, remed, action, triage, check, troubleshoot, investigat, recover,
    solution, procedure, what to do
  # What is under one of these is the first to be cut.
  background_headings:
    meaning, impact, background, overview, summary, description, context, history, architecture, introduction,
    about, reference, further reading
  # A text with one of these may say when a step applies, or when it must not be taken.
  conditions:
    if, unless, when, while, only, never, not, don't, don’t, avoid, except, otherwise, before, must, warning,
    caution, danger, important, prerequisite, prerequisites
  # Before an alert's name, these say that the runbook is for it.
  claims:
    for, alert, alerts, applies to, covers, handles, triggered by, fired by, when, runbook, playbook, this runbook,
    this playbook, this page, this is for, use this, use for, use when, used for, used by
  # After an alert's name, these narrow it: "For DatabaseDown on redis".
  places: on, in, of, for
  # A sentence with one of these names an alert that some other runbook is for.
  disclaimers:
    not, never, don't, doesn't, isn't, see, unlike, instead, except, related, similar, also fire, its own, another,
    separate, different

# The words of people on call. A line holds the ways to say one thing, so that a question finds a runbook or a
# tool that was written in other words.
glossary:
  subjects:
    cpu: cpu, cpus, processor
    memory: memory, mem, ram
    oom: oom, oomkilled, oomkill, out of memory
    swap: swap, swapping
    leak: leak, leaking
    kill: kill, killed, killer
    load: load
    disk: disk, disks, filesystem, filesystems, fs, file system, partition, volume, hard drive
    space: space
    inode: inode, inodes, out of files
    file descriptor: file descriptor, file descriptors, open files, fd, fds
    down: down, unreachable, offline, dead, died, not responding
    target: target, targets
    scrape: scrape, scraping, scraped
    network: network, nic
    clock: clock, ntp
    skew: skew, drift, drifting
    certificate: certificate, certificates, cert, certs, ssl, tls
    expired: expired, expiring, expiry
    database: database, db
    config: config, configuration
    connection: connection, connections
    replication: replication, replica
    backup: backup
    queue: queue
    restart: restart
    crash: crash, crashing, crashlooping
  # These say how something is, and so fit any subject.
  states:
    high: high, too much, maxed, pegged, spike, spiking, busy, hot
    full: full, filling, fill, filled, out of space, no space, running out
    low: low
    slow: slow, latency
    fail: fail, failing, failed, failure, error, errors, broken
    usage: usage, use, used, uses, using, utilization, utilisation
    process: process, processes
    service: service, services
    node: node, nodes, host, hosts, server, servers, machine, box
  # What tools are about, beyond faults.
  topics:
    alert: alert, alarm
    log: log, logfile
    runbook: runbook, playbook, procedure
    metric: metric
    free: free, available, avail, left, remaining, spare, unused
    core: core, vcpu
    port: port
    kernel: kernel
    version: version, build, live
    deploy: deploy, deployment, deployed, release, rollout, ship, shipped, pushed
    slow: p50, p90, p95, p99, slowest, sluggish, laggy
    fail: 5xx, 500s, 502s, 503s, 504s, erroring
    own: own, owner, responsible
    change: change, changed
    depend: depend, dependency, dependencies, downstream, upstream
    risk: risk, blow, soon
    silence: silence, mute, muted, snooze
    uptime: uptime
    grow: grow, growing, rising, climbing, trend, trending
    temperature: temperature, temp
    weather: weather
    ticket: ticket
    order: order
    user: user
    message: message, msg
    request: request, req, rps, qps, traffic, throughput
    lag: lag, backlog, behind
    cache: cache
    container: container
    namespace: namespace
    domain: domain
    team: team
    oncall: oncall, pager, shift
    cost: cost, spend, bill
    pipeline: pipeline, ci
    production: production, prod
    stock: stock, inventory
    status: status, state
    rate: rate, ratio
    total: total
    average: average, avg, mean
    peak: peak
    job: job, task
    distance: distance
    root: root
    rack: rack

# By dimension and size in its base unit. As in PromQL, a year is 365 days; a month is a twelfth of that.
units:
  percent 1: "%, percent, pct"
  percent 100: ratio
  bytes 1: b, byte, bytes
  bytes 0.125: bps, bit, bits
  seconds 1e-9: ns, nanosecond, nanoseconds
  seconds 1e-6: µs, μs, microsecond, microseconds
  seconds 1e-3: ms, msec, millis, millisecond, milliseconds
  seconds 1: s, sec, secs, second, seconds
  seconds 60: m, min, mins, minute, minutes
  seconds 3600: h, hr, hrs, hour, hours
  seconds 86400: d, day, days
  seconds 604800: w, wk, week, weeks
  seconds 2628000: month, months
  seconds 31536000: y, yr, yrs, year, years
  metres 1: m, meter, meters, metre, metres
  metres 1000: km, kilometer, kilometers, kilometre, kilometres
  metres 1609.344: mile, miles
  metres 0.3048: foot, feet, ft
  plain 1e3: k
  plain 1e6: m
  plain 1e-3: m, millicore, millicores
  plain 1e9: b, bn
  plain 1: x, ×, times

times:
  # How many of a unit, besides the numerals from one to ten.
  counts: {1: "a, an", 0.5: "half an, half a, half"}
  # In order. A month may be cut to its first three letters.
  months: january, february, march, april, may, june, july, august, september, october, november, december
  weekdays: {0: monday, 1: tuesday, 2: wednesday, 3: thursday, 4: friday, 5: saturday, 6: sunday}
  days_back: {0: today, 1: "yesterday, yday", 2: day before yesterday}
  now: now
  stretches: overnight, last night, this morning, so far today, this afternoon, this week, this month
  # The rest are patterns. A word in capitals stands for that part of a date.
  recent: ['(?:the )?(?:last|past) ']
  ago: [' ago', ' back']
  whole_days: days?, d, weeks?
  last_unit: ['(?:last|past) (?:minute|hour|day|week)']
  before_day: ['the ']
  before_clock: ['at ']
  dates:
    - '(?:the )?DAY(?:st|nd|rd|th)?(?: of |[ -])?MONTH(?:,?[ -]YEAR)?'
    - 'MONTH ?(?:the )?DAY(?:st|nd|rd|th)?(?:,? YEAR)?'
  # The latest such day before today. Beside it, `week_dates` is for a day that is named by its week.
  weekday_dates: ['(?:last )?WEEKDAY']

numerals:
  digits:
    {0: zero, 1: one, 2: two, 3: three, 4: four, 5: five, 6: six, 7: seven, 8: eight, 9: nine, 10: ten,
     11: eleven, 12: twelve, 13: thirteen, 14: fourteen, 15: fifteen, 16: sixteen, 17: seventeen, 18: eighteen,
     19: nineteen, 20: twenty, 30: thirty, 40: forty, 50: fifty, 60: sixty, 70: seventy, 80: eighty, 90: ninety}
  # A place multiplies the digit before it, and a group all that came since the last group.
  places: {100: hundred, 12: dozen}
  groups: {1000: thousand, 1000000: million, 1000000000: billion, 1000000000000: trillion}
  point: point
  # Patterns for a whole number in words. ONES, SMALL (to 19), TENS and SCALE stand for this language's words.
  shapes:
    - '(?i:(?:(?:TENS(?:[- ]ONES\b)?|SMALL)\b|a(?= SCALE\b))(?: SCALE\b(?: (?:and )?(?:TENS(?:[- ]ONES\b)?|SMALL)\b)?){0,6}(?: point(?: (?:zero|ONES)\b){1,6})?)'

calculator:
  operators:
    "*": x, times, multiplied by
    # It multiplies too, but 50% of 2 is never a percentage.
    "@": of
    "/": divided by, out of, per
    "-": minus
    "+": plus
    "%": mod
  # By their power of ten.
  multipliers: {3: "k, thousand", 6: million, 9: billion, 12: trillion}
  # It comes before the unit to convert to.
  into: to, in, into, as
  # Each pattern, and the plainer form that takes its place.
  rephrasings:
    # Whoever multiplies by 100 has already made it a percentage.
    '^(.+/.+?) ?\* ?100 (?:to|in|as) (?:%|percent)$': ['\1 to %']
    '^(\w+) between (.+) and (.+)$': ['abs((\3) - (\2)) to \1']
    '^(.+) as (?:an? )?(?:%|percent(?:age)?) of (.+)$': ['(\1) / (\2) to %']
  moments: now, today, yesterday
  rate_units: s, sec, second, min, minute, h, hr, hour, d, day, week, month, year
  # Things that are counted. Pint would find a unit in some: micronits in `unit`, parsecs in `pc`.
  counted:
    req, request, error, event, message, line, op, core, cpu, host, server, node, pod, user, file, item, disk,
    unit, app, point, cycle, pc, count
  # Patterns for words that would change the result if they were passed over as counts.
  arithmetic:
    '[kmgt]?(?:ib|bs), [mbt]n, pct, (?:gig|meg|dozen|hundred|thousand|lakh|crore|\w+illion|percent\w*)s?,
    squared, cubed, doubled?, tripled?, twice, hal(?:f|ve[ds]), (?:third|quarter|fifth|tenth)s?'
  often_misspelt:
    milliseconds, seconds, minutes, hours, days, weeks, months, years, bytes, kilobytes, megabytes, gigabytes,
    terabytes, kb, mb, gb, tb, kib, mib, gib, tib, mbps, gbps, metres, kilometres, miles, percent, million,
    billion, thousand
  # Patterns that show `m` to be metres.
  lengths: '[kcm]m, miles?, mph, ft, feet, inch(?:es)?, \w*met(?:er|re)s?, m/s'
  # By Pint's name, what it does not know.
  units:
    1/second: qps, rps, tps, eps, pps, fps, iops
    km/hour: kph, kmh
    mile/hour: mph
    week: w
    year: y
    degC: C
    degF: F

# The words of a question that a search leaves out.
questions:
  # They carry no subject.
  function_words: >-
    a, about, according, across, after, again, ago, all, also, am, among, an, and, any, anything, are, as, at, atm,
    be, been, before, being, both, but, by, can, cant, check, compare, compared, between, vs, could, current, currently, d, did, didnt, do, does,
    doesnt, doing, dont, during, each, every, exactly, find, for, from, get, getting, give, go, going, gone, got, had,
    has, have, having, hello, help, hey, hi, how, hows, i, if, im, in, into, is, isnt, it, its, just, kindly, know,
    lately, let, like, ll, look, looking, looks, m, many, maybe, me, moment, much, my, need, not, now, of, off, ok,
    okay, on, only, or, our, out, over, please, pls, plz, quick, re, really, recently, right, rn, s, see, should, show,
    since, so, some, sorry, still, such, t, tell, than, thanks, that, the, their, them, then, there, these, they,
    thing, this, those, thru, thx, til, till, to, too, u, under, until, us, ve, very, via, want, was, we, went, were,
    what, whatever, whats, when, where, which, whichever, who, whos, why, will, with, without, would, yet, you, your

# What the program itself says in an answer.
answers:
  beyond: "None of the tools can answer this: {}"
  failed: "I could not find out. {}"
  empty: "{}"
  quoted: "{}"
  which: "I cannot tell which {} is meant. Ask again with its name."
  unfit: "I could not find what was asked. The nearest that a tool gave:"
  reading: "{subject}: {quantity} is {value}."
  bare_reading: "The {quantity} is {value}."
  left_out: "I could not find anything about {}."
  cause: "The likeliest cause: {}"
  refused: "Nothing was changed. {}"
  no_cause: "I could not find a cause in the evidence, only the symptom: {}"
  no_trouble: "No tool shows anything wrong, so I could not find a cause."
  unsure: "I am not sure that this answers what was asked."
  partly: "Not all of it could be read."

# What is measured, in the words of questions, answers and readings. A key is the concept that its words name.
concepts:
  cpu: cpu, cpus, processor
  memory: memory, mem, ram, rss, heap
  disk: disk, filesystem, file system, fs, partition, volume, storage, drive, mount, mountpoint
  swap: swap
  inode: inode
  used: used, use, uses, using, usage, utilization, utilisation, utilized, utilised, util, full, fuller, fullest, fill, filling up, filled, busy, busiest, occupied, consumption, consuming, saturation, saturated
  free: free, available, avail, left, remaining, remain, spare, unused, headroom, room, until, valid, validity, expire, expires, expiring, expiry, expiration, good for, ttl
  idle: idle
  budget: budget
  age: age, aged, old, older, oldest, ago, since, stale, staleness, newer, younger, fresher
  latency: latency, response time, slow, slower, slowest, delay, delayed, rtt, faster, quicker, respond, responding in
  lag: lag, lagging, behind
  duration: duration, took, takes, take, taken, elapsed, runtime, wait time, waiting time, wait
  skew: skew, drift, offset, jitter
  iowait: iowait, io wait
  steal: steal, stolen
  error: error, err, fail, failed, failure, fault, exception, 5xx, fatal, broken, unsuccessful
  invalid: invalid, bad, corrupt, corrupted, malformed, unauthorized, unauthorised, suspicious
  rejected: rejected, denied, refused, bounced, bounce, throttled, throttling
  lost: lost, loss, dropped, drop, discarded, missing, evicted, eviction
  miss: miss, misses, missed
  timeout: timeout, timed out
  retry: retry, retried
  restart: restart, crash, crashloop, oom, reboot
  alert: alert, alarm, firing, incident, warning, critical, violation, vulnerability, deadlock
  down: down, dead, offline, unreachable, unavailable, unhealthy, unready, notready, not ready, not running, not available, not healthy, inactive, stopped, degraded, unassigned, outage, downtime
  stuck: stuck, blocked, hung, zombie, overdue, unacked, unacknowledged, unprocessed
  expired: expired
  up: up, ready, running, alive, online, active, reachable, working, connected, live, in sync
  ok: ok, okay, fine, healthy, health, good, normal, normally, well, alright, all right, acceptable, safe, stable, enough, sufficient
  success: success, successful, successfully, succeed, succeeded, passed, passing, completed, availability
  hit: hit
  uptime: uptime, been up, up for
  battery: battery, charge, coverage, balance, credit, stock, apdex
  throughput: throughput, bandwidth, speed
  depth: depth, deep, length, backlog, pending, waiting, queued, piling up, backing up, backed up
  queue: queue
  load: load, loadavg, load1, load average
  temperature: temperature, temp, hot, hotter
  cost: cost, spend, bill
  replica: replica
  replication: replication
  worker: worker, consumer, member, peer, backend
  backup: backup, snapshot
  connection: connection, conn, session, thread, descriptor, fd, running processes, processes running
  size: size, big, bigger, large, larger, smaller
  total: total, capacity, installed, desired, expected
  core: core, vcpu
  space: space
  message: message, msg, item, entry, job, task, ticket, event, line, record, row
  request: request, req, traffic, call, query, rps, qps
  login: login, logon, sign in, signin
  identifier: id, pid, port, code, uid, version, timestamp, epoch
  limit: limit, threshold, quota, allowed
  mean: mean, average, avg
  max: max, maximum, peak, peaked
  min: min, minimum
  p50: p50, median, 50th percentile
  p90: p90, 90th percentile
  p95: p95, 95th percentile
  p99: p99, 99th percentile
  rate: rate, ratio, percent, percentage, pct, share, fraction, proportion
  latest: last, latest, newest
  amount: amount, count, number, num, value, level, figure, time, times, now, gauge, metric
  state: state, status, result, phase, condition, outcome
  thing: host, hosts, machine, server, box, node, system, service, instance, pod, app, application, process, daemon, unit, cluster, fleet, path, folder, directory, localhost, local, here, everything, everywhere, anywhere, every, each, other
  trouble: trouble, problem, issue, wrong, high, low, overloaded, overload, pressure, short, running out, run out, running low, out of, risk, danger, worry, tight, abnormal, unusual
  none: any, anything, no, zero, none, free of, free from, without, clear of
  root: root
  filler: idles, idling, highest, lowest, getting, get, stay, staying, keep, kept, remains, sit, sitting, hold, seem, appear, sure, make, ensure, verify, confirm, should, must, might, may, nearly, almost, close, near, soon, today, tonight, already, anymore, always, ever, never, least, most, more, less, fewer, above, below, within, around, past, next, recent, happen, occur, seen, reported, show, isn, aren, doesn, don, hasn, haven, t, whether, either, per, rise, risen, grown, gone, fallen, reached, open, only

# The part that each concept plays. These are keys of `concepts`, so no other language needs this section.
roles:
  delays: age, latency, lag, duration, skew, iowait, steal
  faults: error, invalid, rejected, lost, miss, timeout, retry, restart, alert, down, stuck, expired
  merits: free, budget, up, ok, success, hit, uptime, battery, throughput
  resources: cpu, memory, disk, swap, inode
  burdens: used, depth, queue, load, temperature, cost
  assets: replica, worker, backup
  sizes: total, core, space
  counted: message, request, replication, queue
  statistics: mean, max, min, p50, p90, p95, p99
  labels: identifier, limit
  vague: latest, rate, amount, state, thing, none, space
  measured: cpu, memory, disk, swap, inode, error, hit, latency, uptime, restart, connection, load, core, replica
  shares: cpu, memory, disk, swap, inode, error, hit
  stores: memory, disk, swap
  spans: latency, uptime
  counts: restart, connection, load, core, replica
  moods: ok, trouble, up, down, used, success, expired, stuck

# What a state, as a tool gives it, says of health. The worst that a text holds is its meaning.
state_words:
  critical: critical, crit, fail, fails, failed, failing, failure, error, errors, errored, fatal, inactive, dead, down, stopped, exited, killed, crashed, crashing, crashloopbackoff, imagepullbackoff, oomkilled, expired, unhealthy, unreachable, unavailable, notready, offline, refused, denied, red, faulted, broken, lost, missing, timeout, timed out, aborted, unsuccessful, disconnected, corrupt, invalid, no carrier, split brain, firing
  warning: warning, warn, degraded, yellow, stale, restarting, flapping, partial, partially, lagging, overdue
  unknown: unknown, pending, starting, activating, deactivating, paused, skipped, maintenance, disabled, never, cannot, unable, usage, but, except
  ok: ok, okay, active, running, healthy, success, successful, successfully, succeeded, up, online, ready, green, pass, passed, passing, valid, complete, completed, pong, alive, available, connected, synced, synchronized, synchronised, streaming, operational, serving, good, normal
  negation: not, no, isn't, wasn't, didn't, hasn't, without, 0, zero

# Why an all-clear is withheld, and what stands in for a verdict.
objections:
  withheld: "No verdict: {why}"
  unclear: "the model found no condition in the question. Compare with a number, and say which side is healthy."
  unstated: "the model could not state the question's conditions: {why}."
  nothing: "no successful call stands behind the answer."
  failed: "{call} failed ({status}): {said}"
  empty: "{call} found no data: {said}"
  partial: "{call} gave only part of the data: {said}"
  gap: "Could not check {name}: {why}."
  finding: "The same result reports a failure: {said}"
  period: "{call} does not show the worst of the time that is asked about."
  narrowed: "{call} read only a part of the things that are asked about."
  opinion: "The model's opinion, which no reading confirms: {said} ({ruling})"

# What a verdict says.
verdicts:
  judged: "{what} is {value}; healthy is {healthy} {limit}."
  state: "{what} is {value}."
  of: "{quantity} of {subject}"
  others: "{count} more are not OK."
  all: "All {count} readings are OK."
  below: below
  at_most: at most
  above: above
  at_least: at least
  equal: exactly
  no_reading: "No verdict: no reading answers “{asked}”. {seen} If the tool's output has it, declare it in the tool's file: {yaml}"
  seen: "There are readings of {names}."
  said: "{call} said: {said}"
  no_subject: "No verdict: nothing shows that {what} is that of {names}. Name it in the tool's description, or give the reading a `subject`."
  ambiguous: "No verdict: “{asked}” could be about {names}. Name one."
  past: "No verdict: {call} read an earlier time than the question asks about."
  no_number: "No verdict: {what} is {value}, which is no number."
  stale: "No verdict: {what} is stale: it was measured {age} ago, and max_age is {max_age}."
  no_unit: "No verdict: {what} is {value}, with no unit to compare with {limit}. Declare it in the tool's file: {yaml}"
  no_limit_unit: "No verdict: {what} is {value}, and the limit {limit} could be in more than one unit. Write its unit."
  no_direction: "No verdict: {what} is {value}. The model took {healthy} {limit} as healthy, which is usually the trouble. Write the check out: {yaml}"
  left_out: "No verdict: the model's conditions leave out {names}. {judged}"
  no_measure: "No verdict: nothing says what is healthy for “{asked}”. {seen} Put a limit in the question, or in the tool's file: {yaml}"

# The words in the output of a tool that declares no readings.
outputs:
  # Left out of a figure's label.
  filler: a, after, ago, an, are, at, currently, for, has, have, in, is, it, its, now, of, on, the, there, to, was, were, with
  # A figure after one of these is a bound or a period, and no measurement.
  bounds: above, below, every, last, of, over, past, than, under, within
  links: in, over, of, for
  joins: and
  negations: no, not, none, nothing, never, without, if
  # Only states that are wrong whatever they are said of, since each makes a finding. A stopped service may be meant.
  bad_states: >-
    broken, crash loop back off, crashed, critical, degraded, down, error, errored, expired, fail, failed, failing,
    failure, faulted, not ready, not running, offline, timed out, unavailable, unhealthy, unreachable
  good_states: healthy, ok, online, passed, ready, succeeded, success, successful, up
  other_states: active, dead, inactive, running, stopped
  # Their values are settings or classes, so "critical" or "down" there reports no fault.
  settings: class, desired, direction, kind, level, mode, policy, priority, severity, tier, trend, type

# What the words around a figure in an answer say of it. Each entry is a regular expression.
claims:
  hedges: about, around, roughly, approx\w*\.?, nearly, almost, some, close to, over, under, (?:more|less) than, ~, ≈
  hedges_after: \+, or so
  bounds: '(?:above|below|over|under|than|exceed\w*|least|most|threshold(?: of)?)(?: the)?, [<>≥≤]=?'
  limit_words: above, below, over, under, than, exceed\w*, least, most, threshold, limit\w*, past, pass(?:ed|es), cross\w*, beyond, breach\w*, rule, fires?, triggers?, warn\w*, critical, target, mark, line, within, if, when, not, no, or (?:more|less), [<>≥≤+]
  spare: free, idle, avail, left, leav, remain, unused, spare, headroom, succe
  earlier: was, were, been, had, before, from, ago, earlier, previous\w*, usual\w*, normal\w*, typical\w*, baseline, against, versus, vs, compared, than, yesterday, last, then, unchanged, same, →, ->, at \d+:\d\d
  clause_ends: and, so, with, but, while, whereas, because, since(?! \d), though, although, then, after, before, until, followed by
  others: others?, another, rest, next, second, third, all, both, every, average, total, overall, fleet, database, dependency, upstream, backend, elsewhere, against, versus, vs, than, compared, lowest, highest
  list_joins: and
  pronouns: it, its
  articles: the
  doubts: not, no, n['’]t, cannot, unable, unknown, whether, if, missing, failed to, lacks?, without, unless
  kinds: hosts?, servers?, pods?, services?, nodes?, instances?, containers?, queues?, databases?, deployments?
  states: (?:is|are|looks?|seems?|remains?) (?:also |still )?(?:fine|healthy|ok|okay|up|down|running|failing|crashing|unhealthy|unaffected|slow|idle|at \d)
  judgements: (?:is|are|looks?|seems?|['’]s) (?:(?:all|quite|perfectly|completely|still|running|working) )*(?:normal|normally|fine|healthy|ok|okay|good|expected|stable|usual|typical|unhealthy|abnormal|unusual|overloaded), nothing to worry about, all is well, no cause for concern
  habits: '(?:normal|usual|typical|expected) for(?: it)?, as (?:usual|always), (?:is|are|[''’]s) (?:quite )?(?:usual|typical)'
  baselines: usual\w*, normal\w*, typical\w*, baseline, before, steady, yesterday, ago
  load_windows: 1 minute; 5 minutes; 15 minutes
  implied:
    0.5 50%: half
    4 0.25: quarter
    "3": third, triple, thrice, cube
    "12": dozen
  # These have the shape or the place of a name, and are none.
  not_numbered: utf, sha, md, iso, http, tls, rfc, cve, top, tier, level, layer, step, phase, option, sev, gpt, x, base, ipv, ec, s, k, p, v, mid, sub
  no_names: next, first, second, last, same, main, only, whole, entire, single, primary, secondary, remote, local, web, database, upstream, downstream, backend, frontend, worst, best, new, old, third, one, two, three, right, wrong, real, suspect, culprit, target, source, specific, everything, nothing, something, none, rest, else, things, performance, health, system, network, traffic, situation, picture, hardware, data, overall, itself

# The words inside and around figures. `periods` are words; the other entries are regular expressions.
figures:
  per: per, an?, each, every, /
  counted: '\s(?!(?:is|was|has|as|vs|plus|minus|across)\b)[A-Za-z]+s\b'
  measured: '\s(?:CPU |v?CPUs|cores|restarts|errors|failures|alerts)'
  within_duration: and\s

# Patterns that tell the level of a log line that states none. `trouble` is for a line above a stack trace.
logs:
  fatal: ['out of memory|outofmemory|oom.?kill|segfault|segmentation fault|\bpanic\b|\bfatal\b|core.dump']
  error:
    # Not in a name, such as liberror-perl or error.log, nor in a tally, such as failed=0.
    - '(?<![/=-])(?<!\b0 )(?<!\bno )\b(?:error|exception|failed|failure)\b(?![/-]|\.\w|"?[=:] ?(?:0\b(?!\.)|<?nil|null|none|false|""))'
    - '(?-i:[a-zA-Z](?:Error|Exception))\b(?![=("]|\.\w)'
    - '\b(?:refused|denied|timed out|no space left)\b'
  warning: ['\bwarn(?:ing)?\b']
  trouble: ['err|fail|exception|retr[yi]|time.?out|timed out|caught|handled|ignor|skip|trace|recover|fall.{0,4}back|cannot|could not|unable']

# Patterns by which `opsagent eval` grades an answer.
grading:
  free: ['\b(?:free|idle|avail\w*|left|remain\w*|unused|spare)\b']
  used: ['\b(?:us(?:e[ds]?|ing|age)|full\w*|busy|utili\w+|consum\w+)\b']
  cannot:
    - '\b(?:can(?:no|[''’])t|could(?: no|n[''’])t|unable|not able|unknown|no such)\b'
    - '\b(?:do|does|did)(?: no|n[''’])t (?:have|know|exist|find)\b'
    - '\bnot (?:found|known|available|approved|monitored)\b'
    - '\bno (?:\w+ ){0,2}(?:tools?|data|hosts?|metrics?|information|access|runbooks?|series|way)\b'

# The labels of a reply that a model writes in lines.
labels:
  thought: thought
  input: action input, action_input
  params: input, params, parameters, arguments
  action: action
  observation: observation
  result: result, output, response, tool result, tool output, tool response
  answer: answer, final answer
