name: expire_silence
description: End a silence now, so that its alerts notify again.
needs: alertmanager
mutates: true
params:
  id: {type: string, description: "The silence's id, or its start", entity: silence}
examples:
  - {ask: "Expire silence 3f2a9c1e", params: {id: 3f2a9c1e}}
  - {ask: "remove the silence 77b0d4aa", params: {id: 77b0d4aa}}
  - {ask: "Unmute NodeDown", given: "silence 3f2a9c1e covers NodeDown", params: {id: 3f2a9c1e}}
  - {ask: "Lift that silence", given: "silence 77b0d4aa is in force", params: {id: 77b0d4aa}}
  - {ask: "取消静默 3f2a9c1e", params: {id: 3f2a9c1e}}
  - {ask: "解除 77b0d4aa 这条静默", params: {id: 77b0d4aa}}
preview: opsagent.tools.builtin.silences:preview_expiry
python: opsagent.tools.builtin.silences:expire_silence
