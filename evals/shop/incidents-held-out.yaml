# Held-out incidents. Never read them to tune.
# `faults` are arguments of --fault. `ask` is a question; `alert` names one that fires, for `opsagent investigate`.
# The stated cause must match `culprit`, and must not be the harmless `decoy`. Both are patterns that ignore case.
incidents:
  - id: held-incident-1
    faults: ['bad_deploy:service=search,host=app-1,ago=22m,error_percent=26', 'deploy:service=checkout,ago=6h']
    alert: HighErrorRate
    culprit: 5\.4\.0
    decoy: 2\.15\.0
  - id: held-incident-2
    faults: ['bad_deploy:service=mailer,host=app-2,ago=14m,error_percent=35']
    ask: mailer jobs keep failing, how come
    culprit: 3\.2\.0
  - id: held-incident-3
    faults: ['dependency_down:service=postgres,ago=17m', 'deploy:service=payments,ago=8h']
    ask: why are payments calls failing
    culprit: postgres\b.{0,80}(?:down|refused|terminated|not answer|unreachable|signal 9)|(?:reach|DatabaseDown).{0,40}postgres
    decoy: 1\.9\.0
  - id: held-incident-4
    faults: ['dependency_down:service=payments,ago=20m', 'deploy:service=cart,ago=4h']
    ask: whats causing the 500s on checkout
    culprit: payments\b.{0,80}(?:down|refused|terminated|not answer|unreachable|signal 9)|(?:reach|DatabaseDown).{0,40}payments
    decoy: 0\.10\.0
  - id: held-incident-5
    faults: ['slow_route:service=cart,route=/cart/items,ago=28m,times=25', 'deploy:service=gateway,ago=20h']
    ask: why did cart latency jump
    culprit: /cart/items
    decoy: 1\.30\.1
  - id: held-incident-6
    faults: ['memory_leak:service=cart,host=web-1,ago=6h,gib=7']
    ask: why does memory keep climbing on web-1
    culprit: \bcart\b
  - id: held-incident-7
    faults: ['bad_deploy:service=gateway,host=edge-1,ago=11m,error_percent=12', 'disk_filling:host=web-1,mount=/var/log,ago=30h,percent=70']
    alert: HighErrorRate
    culprit: 1\.30\.1
    decoy: /var/log
  - id: held-incident-8
    faults: ['bad_deploy:service=search,host=app-2,ago=33m,error_percent=44', 'deploy:service=mailer,ago=3h']
    ask: gateway errors are up, find the cause
    culprit: 5\.4\.0
    decoy: 3\.2\.0
  - id: held-incident-9
    faults: ['dependency_down:service=search,ago=16m,error_percent=30', 'deploy:service=checkout,ago=10h']
    alert: HighErrorRate
    culprit: search\b.{0,80}(?:down|refused|terminated|not answer|unreachable|signal 9)|(?:reach|DatabaseDown).{0,40}search
    decoy: 2\.15\.0
  - id: held-incident-10
    faults: ['slow_route:service=payments,route=Charge,ago=45m,times=9', 'target_down:service=node,host=web-1,ago=5h']
    ask: payments 为什么这么慢
    culprit: \bCharge\b
    decoy: web-1
