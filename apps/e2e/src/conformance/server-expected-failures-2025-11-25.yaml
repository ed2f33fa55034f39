server:
  # Sampling is deprecated, and is not passed on.
  - tools-call-sampling

  # A source's log messages are not passed on. The feature is deprecated, and its level needs a session.
  - tools-call-with-logging
