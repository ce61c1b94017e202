# The servers that `opsagent init` recognises.
#   process  matches the whole name of a program on this machine, and `flag` moves it from `port`
#   service  matches the end of a Service's name, or of its app.kubernetes.io/name
#   path     is where Prometheus' API is, if not at the root
name: Prometheus
section: prometheus
process: prometheus
flag: web.listen-address
port: 9090
service: prometheus(-server|-operated|-k8s)?
---
name: Thanos
section: prometheus
port: 9090
service: thanos-quer(y|ier)(-frontend)?
---
name: Mimir
section: prometheus
port: 8080
service: mimir-(query-frontend|gateway|nginx)
path: /prometheus
---
name: VictoriaMetrics
section: prometheus
process: victoria-metrics(-prod)?
flag: httpListenAddr
port: 8428
service: vmsingle(-.+)?|victoria-metrics-single(-server)?
---
name: VictoriaMetrics
section: prometheus
port: 8481
service: vmselect(-.+)?
path: /select/0/prometheus
---
name: Alertmanager
section: alertmanager
process: (prometheus-)?alertmanager
flag: web.listen-address
port: 9093
service: alertmanager(-main|-operated)?
