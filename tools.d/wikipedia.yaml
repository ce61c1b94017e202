name: wikipedia
description: General knowledge from Wikipedia - facts, years and figures about a person, place, work, software or term.
params:
  query: {type: string, description: Title or keywords}
examples:
  - {ask: "Who was Grace Hopper?", params: {query: Grace Hopper}}
  - {ask: "When was the novel Dracula published?", params: {query: Dracula}}
  - {ask: "what is the Raft algorithm", params: {query: Raft algorithm}}
  - {ask: "Look up BGP on Wikipedia", params: {query: BGP}}
  - {ask: "In which year was the Eiffel Tower built?", params: {query: Eiffel Tower}}
  - {ask: "What is the capital of Mongolia?", params: {query: Mongolia}}
  - {ask: "Linux 是谁发明的？", params: {query: Linux}}
  - {ask: "在维基百科上查一下 Kubernetes", params: {query: Kubernetes}}
  - {ask: "Who wrote or invented Unix?", params: {query: Unix}}
  - {ask: "When was Perl first released?", params: {query: Perl}}
  - {ask: "How high is the Matterhorn?", params: {query: Matterhorn}}
  - {ask: "Tell me about Byzantine fault tolerance", params: {query: Byzantine fault tolerance}}
  - {ask: "What is the population of Peru?", params: {query: Peru}}
  - {ask: "When was Alan Turing born?", params: {query: Alan Turing}}
  - {ask: "什么是一致性哈希？", params: {query: 一致性哈希}}
  - {ask: "Debian 是哪一年首次发布的？", params: {query: Debian}}
  - {ask: "How many years ago did the Suez Canal open?", params: {query: Suez Canal}}
  - {ask: "how old is the ethernet standard", params: {query: ethernet}}
  - {ask: "What is Erlang?", params: {query: Erlang}}
  - {ask: "How tall, long or deep is Lake Baikal?", params: {query: Lake Baikal}}
  - {ask: "《西游记》的作者是谁？出版多少年了？", params: {query: 西游记}}
  - {ask: "什么是量子计算", params: {query: 量子计算}}
  - {ask: "黄河有多长", params: {query: 黄河}}
python: opsagent.tools.builtin.wikipedia:look_up
