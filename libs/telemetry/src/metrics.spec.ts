import { Metrics } from './metrics';

it('counts each amount once, however many scrapes come between', async () => {
  const metrics = new Metrics('gateway');
  const tokens = metrics.counter('tokens', 'Tokens', ['type']);
  const scrape = async () => (await metrics.text()).match(/^toolgate_(tokens|http_requests)_total\{.*/gm);
  tokens(3, 'input');
  tokens(4, 'input');
  metrics.request('GET', '/a', 200, 0.1);
  await Promise.all([scrape(), scrape()]);
  tokens(1, 'input');
  tokens(2, 'output');
  expect(await scrape()).toEqual([
    'toolgate_http_requests_total{method="GET",route="/a",status="200",plane="gateway"} 1',
    'toolgate_tokens_total{type="input",plane="gateway"} 8',
    'toolgate_tokens_total{type="output",plane="gateway"} 2',
  ]);
});
