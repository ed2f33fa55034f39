client:
  # The gateway has no person to show a form to, so it does not declare the elicitation capability.
  - elicitation-sep1034-client-defaults

  # Extensions that are not built. Tokens are bearer tokens.
  - auth/dpop # Sender-constrained tokens.
  - auth/dpop-nonce # The same, with server nonces.
  - auth/wif-jwt-bearer # Needs a workload identity token from the host platform.
