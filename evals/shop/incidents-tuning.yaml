# Staged incidents to tune on.
# `faults` are arguments of --fault. `ask` is a question; `alert` names one that fires, for `opsagent investigate`.
# The stated cause must match `culprit`, and must not be the harmless `decoy`. Both are patterns that ignore case.
incidents:
  - id: tune-incident-1
    faults: ['bad_deploy:service=cart,host=web-1,ago=18m,error_percent=30', 'deploy:service=search,ago=7h']
    alert: HighErrorRate
    culprit: 0\.10\.0
    decoy: 5\.4\.0
  - id: tune-incident-2
    faults: ['dependency_down:service=redis,ago=12m', 'deploy:service=cart,ago=9h']
    ask: why is cart erroring
    culprit: redis\b.{0,80}(?:down|refused|terminated|not answer|unreachable|signal 9)|(?:reach|DatabaseDown).{0,40}redis
    decoy: 0\.10\.0
  - id: tune-incident-3
    faults: ['slow_route:service=checkout,route=/orders,ago=30m,times=15']
    ask: checkout got slow, why
    culprit: /orders
  - id: tune-incident-4
    faults: ['memory_leak:service=search,host=app-2,ago=8h,gib=15', 'deploy:service=mailer,ago=2d']
    ask: why is app-2 running low on memory
    culprit: \bsearch\b
    decoy: 3\.2\.0
  - id: tune-incident-5
    faults: ['bad_deploy:service=payments,host=app-2,ago=35m,error_percent=40', 'cert_expiring:domain=api.example.com,days=4']
    ask: what is behind the checkout errors
    culprit: 1\.9\.0
    decoy: api\.example\.com
  - id: tune-incident-6
    faults: ['traffic:service=search,ago=25m,times=4', 'deploy:service=payments,ago=11h']
    ask: why is search so busy
    culprit: (?:traffic|requests?|request.rate).{0,80}(?:rose|up\b|jump|increas|times|higher|surge|spike)
    decoy: 1\.9\.0
