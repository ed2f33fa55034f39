server:
  # A source may not question the client or its model: that would pass outside the guarded call.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums

  # A source's log messages are not passed on. The feature is deprecated, and its level needs a session.
  - tools-call-with-logging
