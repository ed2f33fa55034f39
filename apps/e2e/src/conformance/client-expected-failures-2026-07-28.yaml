client:
  # These three look at a retry that answers an elicitation. The gateway has no person to ask, so it does not declare
  # that capability and fails the call.
  - sep-2322-client-request-state:sep-2322-client-request-state-echoed
  - sep-2322-client-request-state:sep-2322-client-jsonrpc-id-different
  - sep-2322-client-request-state:sep-2322-client-no-state-omitted

  # Extensions that are not built. Tokens are bearer tokens.
  - auth/dpop # Sender-constrained tokens.
  - auth/dpop-nonce # The same, with server nonces.
  - auth/wif-jwt-bearer # Needs a workload identity token from the host platform.
