name: service_map
description: Which hosts a service runs on and what it depends on; or the services that there are, on a host or in all.
params:
  subject: {type: string, required: false, entity: "service, host"}
examples:
  - {ask: "Where does billing run?", params: {subject: billing}}
  - {ask: "What does orders depend on?", params: {subject: orders}}
  - {ask: "Which services are on node-3?", params: {subject: node-3}}
  - {ask: "What calls the inventory service?", params: {subject: inventory}}
  - {ask: "list our services"}
  - {ask: "orders 服务部署在哪些主机上？", params: {subject: orders}}
  - {ask: "api 依赖哪些服务？", params: {subject: api}}
needs: prometheus
python: opsagent.tools.builtin.services.map:service_map
