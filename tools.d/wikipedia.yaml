name: wikipedia
description: Look up a person, place, work or term on Wikipedia.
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
python: opsagent.tools.builtin.wikipedia:look_up
