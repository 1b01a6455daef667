"""Reasons in Simplified Chinese. Each sentence is chosen by the reason's code."""

import re

from rosh.judge.codes import Code
from rosh.judge.reasons import Reason

SENTENCES: dict[Code, str] = {
    "syntax": "bash 不接受这段文本",
    "unreadable": "rosh 无法确定 bash 会怎样理解这段文本",
    "limit": "这行命令太长或嵌套太深，无法判定",
    "second-parser": "第二个解析器无法确认第一个解析器的结果",
    "dialect": "换一种 shell、语言环境或实现，含义可能不同",
    "evaluation": "bash 会再次展开或计算这个值，其中可能藏有命令",
    "shell-feature": "用到了 rosh 无法跟踪的 shell 功能",
    "function": "rosh 无法确定这个函数会运行什么",
    "unseen-commands": "会运行 rosh 无法事先看清的命令",
    "variable-name": "设置的不是一个明确的普通变量名",
    "protected-variable": "设置了受保护的变量，它会影响运行哪些程序或怎样运行",
    "exported-variable": "策略不允许把这个变量传给程序",
    "fixed-variable": "这个变量由 rosh 为程序设定，不能修改",
    "redirect": "通过重定向写入文件",
    "scratch": "写入这行命令自己的临时目录",
    "descriptor": "可能通过文件描述符读写其他文件",
    "network": "建立网络连接",
    "unknown-program": "这个程序不在允许列表中",
    "project-program": "这个程序来自项目目录，可能运行项目中的代码",
    "unknown-subcommand": "这个子命令不在允许列表中",
    "unknown-argument": "命令目录中没有这个参数，作用未知",
    "computed-program": "程序名要到运行时才能确定",
    "computed-subcommand": "子命令要到运行时才能确定",
    "computed-argument": "参数要到运行时才能确定",
    "fed-arguments": "参数来自输入或磁盘，无法事先看到",
    "glob-order": "参数的用途取决于通配符匹配结果的顺序",
    "entry": "无法证明这条命令只读",
    "argument": "带这个参数时，无法证明命令只读",
    "output": "写入文件",
    "embedded-program": "其中的脚本可能读写文件或运行命令",
    "wrapper": "会运行另一条命令，策略要求先经人批准",
    "command-rule": "由策略中的一条命令规则决定",
    "git-setting": "这项 git 设置可能指定要运行的程序",
    "repository": "仓库的位置或配置可能让 git 运行其他程序",
    "secret": "可能读取机密内容",
    "secret-in-tree": "要读取的目录中含有机密文件",
    "unsearched": "无法查清这个目录中是否有机密文件",
    "path-rule": "策略禁止访问这个路径",
    "outside-workspace": "可能读取工作区之外的文件",
    "computed-path": "路径要到运行时才能确定",
    "device": "读取设备或进程信息，其中可能有任何文件的内容",
    "url": "这个网址不符合策略的要求",
    "host": "策略不允许访问这台主机",
    "host-lookup": "无法查到或核实这台主机的地址",
    "overlay": "在覆盖层中运行，写入不会落到真实文件上",
    "no-overlay": "需要覆盖层，但这里无法创建",
    "beyond-overlay": "需要外部网络或会改动本机，覆盖层无法隔离",
    "no-sandbox": "需要内核沙箱，但这里没有",
    "opening": "要在沙箱之外运行，却无法证明它只读",
    "answer": "没有得到批准",
    "audit": "无法写入审计日志",
}
# What stands before the other rows of an explanation, by its English.
CAPTIONS = {
    "risk": "风险",
    "verdict": "判定",
    "classifier": "分类器",
    "confidence": "置信度",
    "classifier failed": "分类器出错",
    "classifier: waiting": "分类器：等待中",
    "model (may be wrong)": "模型（可能有误）",
    "model failed": "模型出错",
    "model: waiting": "模型：等待中",
}


def sentence(reason: Reason) -> str:
    """With the words that the message quotes from the line, and a rule's reason as it was given."""
    text = SENTENCES[reason.code]
    if quoted := dict.fromkeys(re.findall(r"`[^`]+`", reason.message)):
        text += f"（{'、'.join(quoted)}）"
    rule = reason.rule.rule if reason.rule else None
    if rule and rule.reason and reason.code == "command-rule":
        text += f"，规则给出的理由：“{rule.reason}”"
    return text
