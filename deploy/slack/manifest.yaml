# At api.slack.com/apps, choose "Create New App", then "From a manifest", and paste this. See docs/slack.md.
display_information:
  name: opsagent
  description: An assistant for people on call. Every figure comes from a tool.
features:
  bot_user:
    display_name: opsagent
    always_online: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - reactions:write     # to show that a question was taken
      # For replies that do not mention the app, and to see whether a message arrived before it is sent again.
      - channels:history
      - groups:history
settings:
  socket_mode_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels
      - message.groups
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
