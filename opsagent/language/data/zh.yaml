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
    deploy: 部署, 上线
    temperature: 温度
    weather: 天气
    ticket: 工单
    order: 订单
    user: 用户
    message: 消息
    request: 请求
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

times:
  units:
    1: 秒
    60: 分, 分钟
    3600: 小时, 个小时
    86400: 天
    604800: 周, 星期, 个星期
  counts: {0.5: 半}
  weekdays: {0: 一, 1: 二, 2: 三, 3: 四, 4: 五, 5: 六, 6: "日, 天"}
  days_back: {0: "今天, 今日", 1: "昨天, 昨日", 2: 前天, 3: 大前天}
  now: 现在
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
  cues:
    why: 为什么, 为啥, 为何, 原因, 根因, 怎么了, 怎么回事, 咋回事, 咋了, 出了什么问题, 排查一下
    well: 正常, 健康, 还好
    here: 本机, 本地, 这台, 当前机器, 当前主机, 这个机器, 这个服务器
    every: 哪台, 哪几台, 哪个主机, 哪个机器, 哪个服务器, 哪个节点, 哪些主机, 哪些机器, 哪些服务器, 哪些节点, 所有主机, 所有机器, 所有服务器, 每台, 集群
    now: 现在, 目前, 当前
    compare: 相比, 对比, 比较, 比起
    since: 以来, 自从, 之后
    who: 谁
    howto: 怎么办, 如何处理, 怎么处理, 怎么解决, 怎么排查
    most: 最高, 最多, 最大, 最满, 最忙, 最慢, 最长, 最差
    least: 最低, 最少, 最小, 最闲, 最空, 最快, 最短
    described: 那个, 那台, 所在
    pronoun: 它, 他们, 该主机, 该服务, 那台
    continued: 呢, 那么
    arithmetic: 翻倍, 一半, 倍, 除以, 乘以, 多少年, 几年, 换算
    difference: 相差, 差多少, 多多少, 少多少, 高多少, 低多少
    sum: 一共, 总共, 加起来, 合计, 总和
    mean: 平均是
  joiners: 和, 以及, 还有, 然后, 并且, 顺便
  polite: 请, 帮我, 帮忙, 麻烦, 赶紧, 马上, 先
  orders: 把, 给, 重启, 删除, 删掉, 清空, 清理, 清除, 关闭, 停止, 回滚, 创建, 发送, 发条, 通知, 扩容, 缩容, 静默, 屏蔽, 取消, 杀掉
  periods:
    yesterday 18:00: 昨晚, 昨夜, 夜里, 昨天晚上
    today 00:00: 今天早上, 今早, 今天上午, 凌晨
    today 12:00: 今天下午
    7d: 这周, 本周
    30d: 这个月, 本月
  ago: 前, 以前, 之前
  rates: 每, 每个
  target_units: 多少, 多少个, 几, 几个, 换算成, 换算为
  how_long: 多久, 多长时间
  shared_out: 平均, 分给, 分到

# What the program itself says in an answer.
answers:
  beyond: "没有工具能回答这个问题：“{}”"
  unchanged: "没有做任何改动，没有工具能完成这个操作：“{}”"
  failed: "无法查到结果，工具调用失败：“{}”"
  empty: "没有查到数据：“{}”"
  quoted: "查询结果，引自工具的原文：“{}”"
  which: "无法确定指的是哪一个“{}”，请带上名称再问一次“{}”。"
  unfit: "无法查到所问的内容，最接近的结果是："
  reading: "`{subject}` 的{quantity}：`{value}`。"
  cause: "最可能的原因：“{}”"
  no_cause: "证据中找不到原因。"
  no_trouble: "工具没有发现异常，因此找不到原因。"
  evidence: "证据："
  ruled_out: "未见异常："
  unchecked: "无法检查："
  write: " Answer in Chinese."
