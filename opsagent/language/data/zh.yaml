# Chinese words. en.yaml says what each section is for.

# A text with one of these characters is answered in this language.
letters: 一-鿿

hosts:
  this_machine: 本机

full_stops: 。, ！, ？

clock:
  suffix: 时间
  zones:
    Asia/Shanghai: 北京, 上海, 深圳, 杭州, 中国
    Asia/Hong_Kong: 香港
    Asia/Singapore: 新加坡
    Asia/Tokyo: 东京, 日本
    Asia/Seoul: 首尔
    Australia/Sydney: 悉尼
    Europe/London: 伦敦
    Europe/Paris: 巴黎
    Europe/Berlin: 柏林, 法兰克福
    America/New_York: 纽约
    America/Chicago: 芝加哥
    America/Los_Angeles: 洛杉矶, 旧金山

runbooks:
  filler:
    怎么办, 怎么, 怎样, 如何, 为什么, 什么, 有没有, 应该, 请问, 帮我, 一下, 处理, 排查, 解决, 步骤, 手册, 预案, 运维, 告警, 报警, 问题, 我们, 一直, 突然, 现在, 好像,
    已经, 的, 了, 吗, 呢, 啊, 是, 有, 我, 该, 请, 很, 太, 过, 快, 又, 在, 上, 要
  action_headings: 排查, 处理, 步骤, 诊断, 解决, 恢复
  background_headings: 含义, 影响, 背景, 概述, 简介, 参考
  conditions: 如果, 若, 除非, 仅, 只有, 不要, 切勿, 禁止, 严禁, 否则, 之前, 必须, 警告, 注意, 前提
  claims: 适用于, 适用告警, 用于, 针对, 告警
  disclaimers: 不适用, 不是, 参见, 另见, 请看, 相关

glossary:
  subjects:
    cpu: 处理器
    memory: 内存
    oom: 内存溢出
    swap: 交换分区
    leak: 泄漏, 泄露
    kill: 被杀, 杀掉
    load: 负载
    disk: 磁盘, 硬盘, 文件系统, 分区, 盘
    space: 空间, 容量
    file descriptor: 文件描述符, 句柄
    down: 宕机, 挂了, 挂掉, 不可达, 离线, 掉线, 失联, 连不上
    target: 目标
    scrape: 抓取, 采集
    network: 网络, 网卡
    clock: 时钟, 时间同步
    skew: 偏移, 漂移
    certificate: 证书
    expired: 过期
    database: 数据库
    config: 配置
    connection: 连接
    replication: 复制, 主从
    backup: 备份
    queue: 队列
    restart: 重启
    crash: 崩溃
  states:
    high: 高, 飙升, 打满
    full: 满, 不足, 不够, 用完, 耗尽
    low: 低
    slow: 慢, 延迟, 卡
    fail: 失败, 错误, 报错, 故障
    usage: 使用率, 占用
    process: 进程
    service: 服务
    node: 节点, 主机, 服务器, 机器
  topics:
    alert: 告警, 报警, 警报
    log: 日志
    runbook: 手册, 预案
    metric: 指标
    free: 空闲, 可用, 剩余, 还剩
    core: 核心, 核数, 几核, 个核
    port: 端口
    kernel: 内核
    version: 版本
    deploy: 部署, 上线, 发布, 发版
    own: 负责, 归属, 归
    change: 变化, 变更, 改动
    depend: 依赖
    risk: 风险, 隐患
    silence: 静默, 屏蔽
    uptime: 运行时间
    grow: 增长, 上涨, 趋势, 涨
    temperature: 温度
    weather: 天气
    ticket: 工单
    order: 订单
    user: 用户
    message: 消息
    request: 请求, 流量
    lag: 积压, 堆积, 滞后
    cache: 缓存
    container: 容器
    namespace: 命名空间
    domain: 域名
    team: 团队
    oncall: 值班
    cost: 费用, 账单, 花费
    pipeline: 流水线
    production: 生产
    stock: 库存
    status: 状态
    rate: 比率, 比例
    total: 总共, 一共, 总量
    average: 平均
    peak: 峰值
    job: 任务
    distance: 距离
    root: 根
    rack: 机架, 机柜

units:
  percent 1: 个百分点
  bytes 1: 字节
  seconds 1e-9: 纳秒
  seconds 1e-6: 微秒
  seconds 1e-3: 毫秒
  seconds 1: 秒, 秒钟
  seconds 60: 分, 分钟
  seconds 3600: 小时, 个小时
  seconds 86400: 天
  seconds 604800: 周, 星期, 个星期
  seconds 2628000: 个月
  seconds 31536000: 年
  metres 1: 米
  metres 1000: 公里, 千米
  metres 1609.344: 英里
  plain 1: 倍

times:
  counts: {0.5: 半}
  weekdays: {0: 一, 1: 二, 2: 三, 3: 四, 4: 五, 5: 六, 6: "日, 天"}
  days_back: {0: "今天, 今日", 1: "昨天, 昨日", 2: 前天, 3: 大前天}
  now: 现在
  stretches: 昨晚, 昨夜, 夜里, 昨天晚上, 今天早上, 今早, 今天上午, 凌晨, 今天下午, 这周, 本周, 这个月, 本月
  recent: 最近, 过去, 近
  ago: 以?前
  whole_days: 天, 周
  dates: ['(?:YEAR ?年 ?)?(?P<month>\d{1,2}) ?月 ?DAY(?: ?[日号])?']
  week_dates: ['(?:(?P<last_week>上个?)|本|这个?)?(?:周|星期|礼拜)WEEKDAY']

numerals:
  digits: {0: 零, 1: 一, 2: "二, 两", 3: 三, 4: 四, 5: 五, 6: 六, 7: 七, 8: 八, 9: 九}
  places: {10: 十, 100: 百, 1000: 千}
  groups: {10000: 万, 100000000: 亿}
  # Only after a figure, as in 3百万.
  compounds: {1000000: 百万, 10000000: 千万, 1000000000000: 万亿}
  point: 点
  shapes: ['(?:SMALL|十)(?:SMALL|[十百千万亿]){0,20}(?:点[零一二三四五六七八九]{1,6})?']

calculator:
  operators: {"*": "乘以, 乘", "@": 的, "/": 除以, "-": 减, "+": 加}
  multipliers: {4: 万, 8: 亿}
  units: {s: 秒, min: 分钟, hour: 小时, day: 天, week: 周, km: 公里, mile: 英里}

# How questions are read. None of this is about one tool: a tool's own words are in its YAML.
questions:
  function_words: >-
    请问, 请, 帮我, 帮忙, 一下, 查询, 查看, 看看, 告诉我, 现在, 目前, 当前, 多少, 什么, 怎么样, 如何, 是否, 是不是, 有没有, 分别,
    情况, 哪些, 哪个, 这么, 为什么, 为啥, 的, 了, 吗, 呢, 吧, 啊, 是, 在, 有, 我, 你, 查, 看, 和, 跟, 与, 里, 上, 啥, 都

# What the program itself says in an answer.
answers:
  beyond: "没有工具能回答这个问题：“{}”"
  failed: "无法查到结果，工具调用失败：“{}”"
  empty: "没有查到数据：“{}”"
  quoted: "查询结果，引自工具的原文：“{}”"
  which: "无法确定指的是哪一个“{}”，请带上名称再问一次。"
  unfit: "无法查到所问的内容，最接近的结果是："
  reading: "`{subject}` 的{quantity}：`{value}`。"
  bare_reading: "{quantity}：`{value}`。"
  left_out: "没有查到关于“{}”的数据。"
  cause: "最可能的原因：“{}”"
  refused: "没有做任何改动：“{}”"
  no_cause: "证据中找不到原因，只看到现象：“{}”"
  no_trouble: "工具没有发现异常，因此找不到原因。"
  unsure: "不确定下面的结果是否就是所问的内容。"
  partly: "有一部分没有查到。"
  # The words of quantities and statistics.
  quantities: {
    cpu: CPU, memory: 内存, disk: 磁盘, swap: 交换分区, inodes: inode, load: 负载, cores: 核数, uptime: 运行时间, used: 已用,
    free: 剩余, total: 总量, idle: 空闲, error: 错误, errors: 错误数, ratio: 率, request: 请求, rate: 速率, latency: 延迟,
    version: 版本, time: 时间, left: 剩余, alerts: 告警, firing: 触发中, targets: 目标, down: 离线, up: 在线, lines: 行数,
    size: 大小, age: 时长, depth: 积压, queue: 队列, lag: 延迟, result: 结果, mean: 平均, max: 最高, min: 最低, count: 数量,
    forecast: 预计, before: 之前, usual: 通常, instances: 实例数, problems: 问题数, state: 状态}

# What is measured, in the words of questions, answers and readings. A key is the concept that its words name.
concepts:
  cpu: 处理器
  memory: 内存
  disk: 磁盘, 硬盘, 文件系统, 分区, 存储, 盘, 挂载点
  swap: 交换分区, 交换空间
  used: 使用率, 利用率, 占用率, 使用量, 使用, 占用, 已用, 用了, 用量, 写满, 打满, 满, 繁忙
  free: 空闲, 可用, 剩余, 还剩, 剩下, 剩, 有效期, 有效, 到期, 过期
  idle: 闲置
  budget: 预算
  age: 年龄, 时龄, 最老, 最旧, 距今, 等待时间, 等待时长
  latency: 延迟, 时延, 延时, 响应时间, 慢
  lag: 滞后, 落后, 复制延迟, 主从延迟, 同步延迟
  duration: 耗时, 时长, 用时
  skew: 偏移, 漂移, 抖动
  error: 错误, 失败, 报错, 故障, 出错
  invalid: 无效, 非法, 损坏
  rejected: 拒绝, 限流
  lost: 丢失, 丢包, 丢弃, 驱逐
  miss: 未命中
  timeout: 超时
  retry: 重试
  restart: 重启, 崩溃
  alert: 告警, 报警, 警报, 死锁
  down: 宕机, 挂了, 挂掉, 离线, 不可达, 不可用, 不健康, 未就绪, 停止, 停了
  stuck: 卡住, 阻塞
  expired: 已过期
  up: 就绪, 运行, 在线, 存活, 活跃
  ok: 正常, 健康, 还好, 良好, 稳定, 足够, 充足, 够用, 没问题
  success: 成功, 可用性, 可用率
  hit: 命中
  uptime: 运行时间
  battery: 电量, 覆盖率, 余额, 库存
  throughput: 吞吐量, 吞吐, 带宽, 速度
  depth: 积压, 堆积, 深度, 长度, 排队, 待处理
  queue: 队列
  load: 负载
  temperature: 温度
  cost: 费用, 花费
  replica: 副本
  replication: 复制, 主从
  worker: 消费者, 工作进程
  backup: 备份, 快照
  connection: 连接, 会话, 线程, 句柄
  size: 大小
  total: 总量, 总共, 一共, 容量, 共
  core: 核心, 核数
  space: 空间
  message: 消息, 任务, 工单
  request: 请求, 流量
  login: 登录, 登陆
  identifier: 端口, 编号, 版本
  limit: 阈值, 上限, 下限, 限额
  mean: 平均
  max: 峰值, 最大
  min: 最小
  p50: 中位数
  rate: 比率, 比例, 百分比, 率
  latest: 最近, 上次, 最新
  amount: 数量, 次数, 个数, 数值, 时间, 数
  state: 状态, 结果
  thing: 主机, 服务器, 机器, 节点, 系统, 服务, 实例, 应用, 进程, 集群, 目录, 本机, 这台, 一切, 所有, 全部
  trouble: 问题, 异常, 过载, 过高, 过低, 太高, 太低, 不足, 不够, 用完, 耗尽, 紧张, 风险, 高, 低
  none: 有没有, 没有, 任何
  root: 根
  filler: 最高, 最低, 是不是, 是否, 已经, 保持, 仍然, 应该, 必须, 确保, 确认, 检查, 今天, 快要, 正在, 出现, 发生, 它, 还, 都, 快, 会, 要, 个, 条, 次, 台, 上, 中, 内, 为, 到, 着, 过, 不, 没

# What a state, as a tool gives it, says of health. The worst that a text holds is its meaning.
state_words:
  critical: 失败, 错误, 故障, 异常, 宕机, 停止, 离线, 不可用, 不可达, 已过期, 崩溃, 超时, 严重
  warning: 警告, 降级
  unknown: 未知, 维护, 暂停
  ok: 正常, 健康, 成功, 运行中, 运行, 在线, 就绪
  negation: 不, 未, 没有, 无

objections:
  withheld: "无法判断：{why}"
  unclear: "模型没有从问题中读出条件。请与一个数字比较，并说明哪一边是健康的。"
  unstated: "模型未能给出问题的条件：{why}。"
  nothing: "没有任何成功的调用可作依据。"
  failed: "{call} 失败（{status}）：{said}"
  empty: "{call} 没有查到数据：{said}"
  partial: "{call} 只返回了部分数据：{said}"
  gap: "无法检查 {name}：{why}。"
  finding: "同一结果报告了故障：{said}"
  period: "{call} 没有给出所问时段内的最差值。"
  narrowed: "{call} 只读取了所问对象的一部分。"
  opinion: "模型的看法，没有读数可以证实：{said}（{ruling}）"

# What a verdict says.
verdicts:
  judged: "{what} 的当前值为 {value}；健康的条件是{healthy} {limit}。"
  state: "{what} 的当前状态为 {value}。"
  of: "{subject} 的 {quantity}"
  others: "另有 {count} 项不正常。"
  all: "全部 {count} 项读数正常。"
  below: 低于
  at_most: 不超过
  above: 高于
  at_least: 不低于
  equal: 等于
  no_reading: "无法判断：没有读数能回答“{asked}”。{seen} 如果工具的输出里有这个值，请在工具文件中声明：{yaml}"
  seen: "现有的读数是 {names}。"
  said: "{call} 的输出是：{said}"
  no_subject: "无法判断：看不出 {what} 属于 {names}。请在工具的描述里写明，或给读数加上 `subject`。"
  ambiguous: "无法判断：“{asked}”可能指 {names}。请指明其中一个。"
  past: "无法判断：{call} 读取的是更早的时间，不是问题所问的。"
  no_number: "无法判断：{what} 的值为 {value}，不是数字。"
  stale: "无法判断：{what} 的数据已过时，测量于 {age} 之前，而 max_age 为 {max_age}。"
  no_unit: "无法判断：{what} 的值为 {value}，没有单位，无法与 {limit} 比较。请在工具文件中声明：{yaml}"
  no_limit_unit: "无法判断：{what} 的值为 {value}，而阈值 {limit} 的单位不明确。请写明单位。"
  no_direction: "无法判断：{what} 的当前值为 {value}。模型把{healthy} {limit} 当作健康，但这通常是故障。请写成阈值检查：{yaml}"
  left_out: "无法判断：模型给出的条件漏掉了 {names}。{judged}"
  no_measure: "无法判断：没有标准说明“{asked}”怎样才算健康。{seen} 请在问题中给出阈值，或在工具文件中写明：{yaml}"

# The words in the output of a tool that declares no readings.
outputs:
  bad_states: 失败, 故障, 异常, 宕机, 离线, 不可用, 已过期
  good_states: 正常, 健康, 成功, 在线
  other_states: 运行中, 已停止

# What the words around a figure in an answer say of it. Each entry is a regular expression.
claims:
  hedges: (?:约|近|超过|不到|大概)为?
  hedges_after: 左右, 多
  bounds: "[超高低大小][过于]"
  limit_words: 超, 高于, 低于, 大于, 小于, 阈值, 上限, 限制, 以上, 以下, 规则, 触发, 未, 没, 不
  spare: 空闲, 闲置, 剩, 余, 可用, 还有, 成功
  earlier: 之前, 此前, 原来, 从, 由, 平时, 通常, 昨天, 相比, 前
  clause_ends: 而, 但, 其次, 然后, 因为, 和, 与, 、
  others: 其他, 其余, 另, 所有, 平均, 总体, 数据库, 相比
  list_joins: 和, 与, 及, 、
  pronouns: 它, 其(?![他余次中]), 该
  doubts: 无法, 不, 没, 未, 是否, 如果, 吗
  states: 是?(?:正常|健康), 运行正常, 宕机
  judgements: (?:是|很|都|一切|运行|状态|属于)(?:正常|健康), 没有问题, 无需担心, 不用担心
  habits: 来说是?(?:正常|常见), 和平时一样, 一如既往
  baselines: 平时, 通常, 之前
  implied:
    0.5 50%: 半

# The words inside and around figures. `periods` are words; the other entries are regular expressions.
figures:
  per: 每
  periods:
    am: 凌晨, 早上, 上午
    pm: 中午, 下午, 晚上
  counted: \s?[个台核条次行项]
  measured: 个?[核次]
  within_duration: 零, 又
  # The "fen" of "shi fen", very, is no minute; and after a number of four digits "nian" makes a year no span.
  loose_units: 分
  year_units: 年
  percent_before: 百分之
  more_before_unit: 多, 余
  # After one of these a multiplier is part of a unit.
  multiplied_units: 米
  ordinals: 第 ?[\d一二三四五六七八九十]+, (?:周|星期)[一二三四五六]
  dates: ['(?:{year} ?年 ?)?(?P<month>[01]?\d) ?月(?: ?(?P<day>[0-3]?\d)(?: ?[日号]|(?![\d.%])))?']
  times: ['{period}(?P<hour>[0-2]?\d) ?[点时](?: ?(?P<minute>[0-5]?\d) ?分)?']
  month_marks: 月

# `levels` are the names that a log line states. The patterns tell the level of a line that states none.
logs:
  levels:
    other: 信息, 调试
    warning: 警告
    error: 错误
    fatal: 严重
  error: 错误, 失败, 异常
  warning: 警告
  trouble: 错误, 失败, 异常, 重试, 忽略, 超时

# Patterns by which `opsagent eval` grades an answer.
grading:
  free: 空闲, 剩, 可用
  used: 使用, 已用, 占用, 用了, 利用
  cannot: [无法, 不能, 未找到, 找不到, 查不到, 不存在, 不知道, 未知, '没有.{0,12}(?:工具|数据|主机|指标|信息|手册|找到)']

# The labels of a reply that a model writes in lines.
labels:
  thought: 思考
  input: 行动输入
  params: 参数
  action: 行动
  observation: 观察, 观察结果
  result: 结果
  answer: 答案, 回答, 最终答案, 最终回答
