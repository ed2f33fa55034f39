import { namesInCondition } from '..';

describe('namesInCondition', () => {
  it.each<[string, unknown[]]>([
    ['args.a.b > 1 && args["c d"] == args.a.b', [['a', 'b'], ['c d']]],
    ['has(args.a) || "b" in args || !("c" in args.d[0])', [['a'], ['b'], ['d', null, 'c']]],
    ['args.lines.exists(line, line.price > 5)', [['lines'], ['lines', null, 'price']]],
    ['args.l.filter(x, true).all(x, x.n > 1)', [['l'], ['l', null, 'n']]],
    ['cel.bind(o, args.order, {"k": -o.total}.k < 0)', [['order'], ['order', 'total']]],
    ['args.m[args.k].size() > 0', [['k'], ['m', null]]],
    ['[{"a": 1}].exists(args, args.a > 1) || size(args) > 0 || metadata.args == "x"', []],
  ])('finds the arguments of %s', (when, paths) => {
    expect(namesInCondition(when).args).toEqual(paths);
  });

  it('finds tools, sources, hints and earlier calls', () => {
    const when = `tool.name == "a" || "b" != tool.name || tool.name in ["c", "a"] || tool.source in {"desk": 1}
      || key.name == "bot" || tool.name.startsWith("x") || !tool.annotations.readOnlyHint
      || "title" in tool.annotations || "web/fetch" in run.called || run.called.exists(c, c == "desk/find")`;
    expect(namesInCondition(when)).toEqual({
      args: [],
      tools: ['a', 'b', 'c'],
      sources: ['desk'],
      annotations: ['readOnlyHint', 'title'],
      called: ['web/fetch', 'desk/find'],
    });
  });
});
