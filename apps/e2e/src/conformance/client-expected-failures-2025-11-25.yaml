client:
  # The gateway has no person to show a form to, so it does not declare the elicitation capability.
  - elicitation-sep1034-client-defaults

  # Extensions that are not built. Tokens are bearer tokens, held by the gateway for a whole source.
  - auth/dpop # Sender-constrained tokens.
  - auth/dpop-nonce # The same, with server nonces.
  - auth/enterprise-managed-authorization # Exchanges an end user's ID token, which the gateway never has.
  - auth/wif-jwt-bearer # Needs a workload identity token from the host platform.
