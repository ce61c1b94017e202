name: largest_files
description: The largest files in a folder on this machine, and what writes them.
params:
  path: {type: string, required: false}
examples:
  - {ask: "What are the biggest files in /srv?", params: {path: /srv}}
  - {ask: "What is taking up the space under /var?", params: {path: /var}}
  - {ask: "Find huge files"}
  - {ask: "Which file keeps growing in /opt, and who is writing it?", params: {path: /opt}}
  - {ask: "What is filling up the disk?"}
  - {ask: "Any deleted files still held open?"}
  - {ask: "du: largest files in /home", params: {path: /home}}
  - {ask: "/srv 下最大的文件是哪些？", params: {path: /srv}}
  - {ask: "是什么大文件占满了磁盘？"}
python: opsagent.tools.builtin.hosts.largest:largest_files
