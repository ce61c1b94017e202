"""The words of people on call. A line holds the ways to say one thing, in English and Chinese.

They let a question find a runbook or a tool that was written in other words.
"""

SUBJECTS = """
cpu, cpus, processor, 处理器
memory, mem, ram, 内存
oom, oomkilled, oomkill, out of memory, 内存溢出
swap, swapping, 交换分区
leak, leaking, 泄漏, 泄露
kill, killed, killer, 被杀, 杀掉
load, 负载
disk, disks, filesystem, filesystems, fs, file system, partition, volume, hard drive, 磁盘, 硬盘, 文件系统, 分区, 盘
space, 空间, 容量
inode, inodes, out of files
file descriptor, file descriptors, open files, fd, fds, 文件描述符, 句柄
down, unreachable, offline, dead, died, not responding, 宕机, 挂了, 挂掉, 不可达, 离线, 掉线, 失联, 连不上
target, targets, 目标
scrape, scraping, scraped, 抓取, 采集
network, nic, 网络, 网卡
clock, ntp, 时钟, 时间同步
skew, drift, drifting, 偏移, 漂移
certificate, certificates, cert, certs, ssl, tls, 证书
expired, expiring, expiry, 过期
database, db, 数据库
config, configuration, 配置
connection, connections, 连接
replication, replica, 复制, 主从
backup, 备份
queue, 队列
restart, 重启
crash, crashing, crashlooping, 崩溃
"""
# These say how something is, and so fit any subject.
STATES = """
high, too much, maxed, pegged, spike, spiking, busy, hot, 高, 飙升, 打满
full, filling, fill, filled, out of space, no space, running out, 满, 不足, 不够, 用完, 耗尽
low, 低
slow, latency, 慢, 延迟, 卡
fail, failing, failed, failure, error, errors, broken, 失败, 错误, 报错, 故障
usage, use, used, uses, using, utilization, utilisation, 使用率, 占用
process, processes, 进程
service, services, 服务
node, nodes, host, hosts, server, servers, machine, box, 节点, 主机, 服务器, 机器
"""
# What tools are about, beyond faults.
TOPICS = """
alert, alarm, 告警, 报警, 警报
log, logfile, 日志
runbook, playbook, procedure, 手册, 预案
metric, 指标
free, available, avail, left, remaining, spare, unused, 空闲, 可用, 剩余, 还剩
core, vcpu, 核心, 核数, 几核, 个核
port, 端口
kernel, 内核
version, 版本
deploy, deployment, deployed, live, 部署, 上线
temperature, temp, 温度
weather, 天气
ticket, 工单
order, 订单
user, 用户
message, msg, 消息
request, req, 请求
lag, backlog, behind, 积压, 堆积, 滞后
cache, 缓存
container, 容器
namespace, 命名空间
domain, 域名
team, 团队
oncall, pager, shift, 值班
cost, spend, bill, 费用, 账单, 花费
pipeline, ci, build, 流水线
production, prod, 生产
stock, inventory, 库存
status, state, 状态
rate, ratio, 比率, 比例
total, 总共, 一共, 总量
average, avg, mean, 平均
peak, 峰值
job, task, 任务
distance, 距离
root, 根
rack, 机架, 机柜
"""
