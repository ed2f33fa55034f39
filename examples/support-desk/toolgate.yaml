# A tenant for the example support desk. With Toolgate running:
#
#   node dist/support-desk.js --tenant support &
#   export OPENAI_BASE_URL=https://api.openai.com/v1 OPENAI_API_KEY=...
#   toolgate apply examples/support-desk/toolgate.yaml
#   toolgate sources check desk --tenant support
version: 1
tenant: support

create_with:
  egress: [public, 127.0.0.0/8]
  inline_egress: []

providers:
  openai:
    kind: openai
    base_url: ${OPENAI_BASE_URL}
    api_key: ${OPENAI_API_KEY}
    models: ['*']

sources:
  desk:
    url: http://127.0.0.1:8090/mcp
    description: Customers, tickets and refunds.
    sign_context: true
    pin: true

# Amounts are in cents.
rules:
  - name: refunds-need-a-user
    tools: [desk/issue_refund]
    when: user == null
    effect: deny
    message: A refund must name the user who asks for it.
  - name: large-refunds
    tools: [desk/issue_refund]
    when: args.amount > 2000
    effect: approve
    message: A person must approve a refund above 20.00.
