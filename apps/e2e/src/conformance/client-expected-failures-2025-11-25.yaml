client:
  # Extensions that are not built. Tokens are bearer tokens.
  - auth/dpop # Sender-constrained tokens.
  - auth/dpop-nonce # The same, with server nonces.
  - auth/wif-jwt-bearer # Needs a workload identity token from the host platform.
