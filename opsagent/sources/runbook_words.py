"""Turns a symptom, as someone on call types it in English or Chinese, into terms to look for."""

import re
from dataclasses import dataclass

# A line holds the ways to say one thing. Chinese ones let a Chinese question find an English runbook.
_SUBJECTS = """
cpu, cpus, processor, 处理器
memory, mem, ram, 内存
oom, oomkilled, oomkill, out of memory, 内存溢出
swap, swapping, 交换分区
leak, leaking, 泄漏, 泄露
kill, killed, killer, 被杀, 杀掉
load, 负载
disk, disks, filesystem, filesystems, file system, partition, volume, drive, 磁盘, 硬盘, 文件系统, 分区, 盘
space, 空间, 容量
inode, inodes, out of files
file descriptor, file descriptors, open files, fd, fds, 文件描述符, 句柄
down, unreachable, offline, dead, died, not responding, 宕机, 挂了, 挂掉, 不可达, 离线, 掉线, 失联, 连不上
target, targets, 目标
scrape, scraping, scraped, 抓取, 采集
network, nic, 网络, 网卡
clock, ntp, 时钟, 时间同步
skew, drift, drifting, 偏移, 漂移
certificate, certificates, cert, certs, 证书
expired, expiring, expiry, 过期
database, db, 数据库
config, configuration, 配置
connection, connections, 连接
replication, 复制, 主从
backup, 备份
queue, 队列
restart, 重启
crash, crashing, crashlooping, 崩溃
"""
# These say how something is, and so fit any runbook.
_STATES = """
high, too much, maxed, pegged, spike, spiking, busy, hot, 高, 飙升, 打满
full, filling, fill, filled, out of space, no space, running out, 满, 不足, 不够, 用完, 耗尽
low, 低
slow, latency, 慢, 延迟, 卡
fail, failing, failed, failure, error, errors, broken, 失败, 错误, 报错, 故障
usage, utilization, utilisation, 使用率, 占用
process, processes, 进程
service, services, 服务
node, nodes, host, hosts, server, servers, machine, box, 节点, 主机, 服务器, 机器
"""
_FILLER = """
a about after again alert alerts all almost already also am an and any anyone are as at be because been before
being but by can cant could did do does doesn doing don dont fire fired fires firing fix follow for from get gets
getting give go going got guide had handle happening has have hello help here hey hi how i idea if im in into is
isn issue it its just keep keeps know like look looks lot many me my nearly need next no not now of off ok on one or our
out over paged playbook please pls plz problem procedure quickly re really right run runbook runbooks s say says
see seem seems should show since so some something step steps still super t tell than thanks that the their them
then there these they think this to today too troubleshoot up us ve very want was way we were what whats when where
which while who why will with would you your
怎么办 怎么 怎样 如何 为什么 什么 有没有 应该 请问 帮我 一下 处理 排查 解决 步骤 手册 预案 运维 告警 报警 问题 我们
一直 突然 现在 好像 已经 的 了 吗 呢 啊 是 有 我 该 请 很 太 过 快 又 在 上 要
"""
_HAN = "[一-鿿]"


@dataclass(frozen=True)
class Term:
    phrases: tuple[str, ...]
    """Any one of them will do."""
    vague: bool = False


def spaced(text: str) -> str:
    """Chinese has no spaces, so each character is indexed as a word, and a word is sought as a phrase."""
    return text if text.isascii() else re.sub(_HAN, r" \g<0> ", text)


def terms(symptom: str) -> list[Term]:
    known: dict[str, Term | None] = dict.fromkeys(_FILLER.split())
    for table, vague in ((_SUBJECTS, False), (_STATES, True)):
        for line in table.strip().splitlines():
            phrases = tuple(line.split(", "))
            known |= dict.fromkeys(phrases, Term(phrases, vague))
    longest_first = sorted(known, key=len, reverse=True)
    pattern = "|".join(
        rf"(?<![a-z\d]){word}(?![a-z\d])" if word.isascii() else word for word in longest_first
    )
    # Host names, addresses and percentages say where and how much, and not what.
    text = re.sub(r"[a-z\d.-]*[-.]\d+\b|[\d.]+ ?%", " ", " ".join(symptom.lower().split()))
    found = [known[word] for word in re.findall(pattern, text)]
    for word in re.findall(rf"{_HAN}+|(?:(?!{_HAN})[^\W_])+", re.sub(pattern, " ", text)):
        pairs = re.findall(rf"(?=({_HAN}{{2}}))", word)
        found.append(Term(tuple(pairs or [word])))
    return list(dict.fromkeys(filter(None, found)))
