// The command that the suite starts, for all scenarios at once. It passes its scenario to client.spec.ts, which has the
// client loaded already, and waits until that has been played.
import { connect } from 'node:net';

const { DRIVER_PORT, MCP_CONFORMANCE_SCENARIO: name, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;

connect(Number(DRIVER_PORT), '127.0.0.1')
  .end(JSON.stringify({ ...JSON.parse(context), name, url: process.argv.at(-1) }))
  .resume();
