server:
  # A warning that no session id is issued. The endpoint is stateless, so that any replica can serve.
  - server-sse-multiple-streams:server-sse-multiple-streams-session

  # A source may not question the client or its model: that would pass outside the guarded call.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums

  # A source's log messages are not passed on. The feature is deprecated, and its level needs a session.
  - tools-call-with-logging

  # The endpoint serves tools only: policy has no words for resources, prompts or their completion.
  - completion-complete
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
