import { parseArguments } from '@toolgate/exact-json';
import { checker, NAMESPACES } from './environment';
import { MACROS } from './macros';
import { SET_FUNCTIONS } from './set-call';
import { STANDARD } from './standard';
import { checkRule, matchRules } from '..';

function answer(when: string, args = '{}'): boolean | string {
  const problem = checkRule(when);
  if (problem) return problem.message;
  const { effect, message } = matchRules(
    [{ name: 'r', tools: ['*/*'], when, effect: 'deny', message: null }],
    { label: 'desk', tool: { name: 'refund', annotations: {} }, key: 'bot' },
    {
      args: parseArguments(args).value,
      user: null,
      call_source: '',
      metadata: {},
      run: { called: [], tainted: false },
      time: Date.parse('2026-07-04T21:30:00.250Z'),
    },
  );
  return message?.includes('could not be evaluated') ? 'fails' : effect === 'deny';
}

const lines = (text: string) => text.trim().split(/\s*\n\s*/);

describe("CEL's standard functions", () => {
  it.each(
    lines(String.raw`
      int("-007") == -7 && int("+7") == 7 && int(-1.9) == -1 && int(7u) == 7 && uint("7") == 7u && uint(1.9) == 1u
      double(".5") == 0.5 && double("+5.") == 5.0 && double("-1E3") == -1000.0 && double("-inf") < -1e308
      -9223372036854775808 < 0 && -7 / 2 == -3 && -7 % 2 == -1 && 7u / 2u == 3u && 1.0 / 0.0 > 1e308
      bool("TRUE") && !bool("0") && string(true) == "true" && string(7u) == "7" && string(b"\xc3\xa9") == "é"
      "ÉA".lowerAscii() == "Éa" && "éaß".upperAscii() == "éAß" && "\u212a".lowerAscii() != "k"
      "\u0085 a\u3000".trim() == "a" && "\ufeffa".trim() != "a"
      "😀a😀a".indexOf("a") == 1 && "😀a😀a".indexOf("a", 2) == 3 && "😀a😀a".lastIndexOf("a") == 3
      "😀a😀a".lastIndexOf("a", 2) == 1 && "😀a".indexOf("b") == -1 && size("😀a") == 2
      "😀ab".substring(1) == "ab" && "😀ab".substring(0, 2) == "😀a" && "😀".substring(1, 1) == ""
      "😀ab".split("") == ["😀", "a", "b"] && "😀ab".split("", 2) == ["😀", "ab"] && "a,b".split(",", 0) == []
      "\uffff" < "😀" && "a" < "ab" && b"\x01" < b"\xff" && false < true
      b"a" + b"b" == bytes("ab") && b"a".hex() == "61" && b"a".base64() == "YQ==" && b"a".at(0) == 97
      b"é\x41" == bytes("éA") && b'''😀''' == bytes("😀") && b"" == bytes("")
      {1u: "a"}[1u] == "a" && 1u in {1u: "a"} && [1] + [2] == [1, 2] && ["a", "b"].join("-") == "a-b"
      "😀ab".charAt(0) == "😀" && "😀ab".charAt(2) == "b" && "ab".charAt(2) == "" && "😀ab".reverse() == "ba😀"
      "a-b-c".replace("-", "$&") == "a$&b$&c" && "a-b-c".replace("-", "", 1) == "ab-c" && "a-b".replace("-", "+", 0) == "a-b"
      "😀a".replace("", "-") == "-😀-a-" && "ab".replace("", "-", 2) == "-a-b" && "".replace("", "-") == "-"
      [1, 2, 3].slice(1, 3) == [2, 3] && [1, 2].reverse() == [2, 1] && [[1], [], [2, 3]].flatten() == [1, 2, 3]
      math.greatest(1, 2.5, 2u) == 2.5 && math.least([3, -1.5]) == -1.5 && math.least(4) == 4 && math.abs(-2) + 1 == 3
      math.round(-1.5) == -2.0 && math.round(0.49999999999999994) == 0.0 && math.ceil(1.2) == 2 && math.floor(-1.2) == -2
      math.trunc(-1.9) == -1.0 && math.sign(-7) == -1 && math.sign(3u) == 1u && math.abs(-1.5) > 1 && math.sqrt(9) == 3.0
      math.isInf(1.0 / 0.0) && math.isFinite(1.0) && math.floor(1.50000000000000001) == 1.0
      sets.contains([1, 2.0, 3u], [2, 3.0]) && sets.contains([], []) && !sets.contains(["a"], ["a", "b"])
      sets.equivalent(["a", "b"], ["b", "a", "a"]) && !sets.equivalent([1, 2], [1]) && [{"math": 1}].all(math, math.size() == 1)
      sets.intersects([[1], [2]], [[2.0]]) && !sets.intersects(["a"], []) && !sets.intersects(identity.groups, ["a"])
      now == timestamp("2026-07-04T21:30:00.250Z") && now.getHours("Europe/Paris") == 23 && now.getDayOfWeek() == 6
      now - timestamp("2026-07-04T00:00:00Z") > duration("21h") && now + duration("3h") > timestamp("2026-07-05T00:00:00Z")
      type(1) == int && type(1u) == uint && type(null) == null_type && type(int) == type && type([]) != map
      type(duration("1s")) == google.protobuf.Duration && type(timestamp(0)) == google.protobuf.Timestamp
      timestamp("2026-01-01T01:00:00.123456+01:00") == timestamp("2026-01-01t00:00:00.123456000z")
      timestamp("2026-01-01T00:00:00.000000001Z") > timestamp("2026-01-01T00:00:00Z")
      string(timestamp("0001-01-01T00:00:00.50Z") + duration("1ns")) == "0001-01-01T00:00:00.500000001Z"
      int(timestamp("1969-12-31T23:59:59.5Z")) == -1 && string(timestamp(1709164800)) == "2024-02-29T00:00:00Z"
      timestamp("2026-01-01T00:00:00.000002Z") - timestamp("2026-01-01T00:00:00Z") == duration("2us")
      timestamp("2026-03-08T02:30:00Z").getHours("UTC") == 2 && timestamp(0).getMinutes("Asia/Kolkata") == 30
      timestamp("2026-07-01T02:00:00Z").getDayOfYear("America/New_York") == 180
      timestamp("2026-01-01T02:00:00Z").getFullYear("-02:30") == 2025 && timestamp(0).getHours("+11:00") == 11
      cel.bind(t, timestamp("0050-02-03T04:05:06.789Z"), [t.getFullYear(), t.getMonth(), t.getDate()] == [50, 1, 3])
      cel.bind(t, timestamp("2026-02-03T04:05:06.789Z"), [t.getDayOfMonth(), t.getDayOfWeek()] == [2, 2])
      timestamp("1969-12-31T23:59:58.7895Z").getSeconds() == 58 && timestamp(0).getMilliseconds() == 0
      duration("0") == duration("-0s") && duration("1h.5m") == duration("3630s") && duration("1μs") == duration("1us")
      duration("-1.5s") + duration("1s") == duration("-500ms") && string(duration("-1.5s")) == "-1.5s"
      duration("2000000h1ns") > duration("2000000h") && duration("-90m").getHours() == -1
      duration("61.234s").getMinutes() == 1 && duration("61.234s").getMilliseconds() == 234
    `),
  )('%s', (when) => expect(answer(when)).toBe(true));

  it.each(
    lines(String.raw`
      int("")
      int("0b11")
      int("0X10")
      int(" 1")
      int("1.0")
      int("9223372036854775808")
      int(1e19)
      int(9223372036854775808u)
      uint("")
      uint("0o7")
      uint(-0.5)
      double("0x10")
      double("1e999")
      double("")
      bool("yes")
      string(b"\xff")
      -(-9223372036854775807 - 1)
      (-9223372036854775807 - 1) / -1
      9223372036854775807 + 1
      0u - 1u
      1 % 0
      "😀".substring(2)
      "ab".substring(2, 1)
      "ab".indexOf("", 3)
      {"a": 1, "a": 2}
      "ab".charAt(3)
      [1].slice(0, 2)
      math.greatest([])
      math.least(1, "2")
      math.sqrt(-1)
      math.abs(-9223372036854775807 - 1)
      math.ceil(1.00000000000000001)
      sets.intersects(["1"], [1])
      timestamp("2026-02-30T00:00:00Z")
      timestamp("2026-01-01T24:00:00Z")
      timestamp("2026-01-01T00:00:00.000")
      timestamp("2026-01-01 00:00:00Z")
      timestamp("2026-01-01T00:00:00+24:00")
      timestamp("January 1, 2026 00:00:00")
      timestamp("9999-12-31T23:59:59Z") + duration("1s")
      timestamp("0001-01-01T00:00:00Z") - duration("1ns")
      timestamp(0).getHours("Nowhere/Town")
      timestamp(0).getDayOfYear("")
      duration("s")
      duration(".h")
      duration("1d")
      duration("1")
      duration("2600000h")
      duration("2000000h") + duration("2000000h")
    `),
  )('%s has no value', (expression) => expect(answer(`size([${expression}]) == 0`)).toBe('fails'));

  it('pay for the text that they could make, and compare long lists of strings within the budget', () => {
    const names = Array.from({ length: 20_000 }, (_, index) => `user${index}`);
    const args = JSON.stringify({ text: 'a'.repeat(100_000), names, numbers: names.map((_, index) => index) });
    expect(answer('args.text.replace("a", "bb").size() == 200000', args)).toBe(true);
    expect(answer('args.text.replace("a", args.text) == ""', args)).toBe('fails');
    expect(answer('sets.equivalent(args.names, args.names.reverse())', args)).toBe(true);
    expect(answer('!sets.equivalent(args.numbers, args.numbers)', args)).toBe('fails');
  });

  it('are all there for a rule that passes the checker', () => {
    const special = ['has', 'bind', 'matches', 'json', 'trusted', ...MACROS.keys()];
    // The checker lists the functions of optional values, though a condition has no way to make one.
    special.push('hasValue', 'value', 'none', 'of', 'or', 'orValue');
    const declared = checker.getDefinitions().functions.filter(({ name }) => !special.includes(name));
    const missing = declared.filter(({ name, receiverType, params }) => {
      if (receiverType && NAMESPACES.has(receiverType)) [name, receiverType] = [`${receiverType}.${name}`, null];
      if (SET_FUNCTIONS.includes(name)) return false;
      const types = [...(receiverType ? [receiverType] : []), ...params.map(({ type }) => type)];
      const signature = types.map((type) => type.replace(/^google.protobuf.|<.*/g, '').toLowerCase()).join(' ');
      return !STANDARD.get(name)?.[signature.replace('null', 'null_type')] && !STANDARD.get(name)?.any;
    });
    expect(declared.length).toBeGreaterThan(80);
    expect(missing.map(({ signature }) => signature)).toEqual([]);
  });
});

describe('a number that a double cannot hold', () => {
  it.each<[string, string, boolean | 'fails']>([
    ['args.n > 1000', '1000.00000000000001', 'fails'],
    ['args.n >= 1000', '999.99999999999999999', 'fails'],
    ['args.n != 1000', '1000.00000000000001', 'fails'],
    ['args.n in [1, 1000]', '1000.00000000000001', 'fails'],
    ['args.n in {1: 0, 1000: 0}', '1000.00000000000001', 'fails'],
    ['args.n > 0', '1e-400', 'fails'],
    ['args.n - 1000 > 0', '1000.00000000000001', 'fails'],
    ['1 / (args.n - 1000) < 5', '1000.00000000000001', 'fails'],
    ['args.n % 1 != 0', '1000.00000000000001', 'fails'],
    ['int(args.n) == 1000', '999.99999999999999999', 'fails'],
    ['double(args.n) > 1000', '"1000.00000000000001"', 'fails'],
    ['double(args.n) > 9007199254740992.0', '9007199254740993', 'fails'],
    ['args.n > 1152921504606846990', '1152921504606847000.0', 'fails'],
    ['(1000.00000000000001) > args.n', '1000', 'fails'],
    ['args.n > 1000', '1000.10000000000000001', true],
    ['args.n > 1000', '19.989999999999998', false],
    ['args.n == 20 || args.n in [1, 2] || args.n == null', '19.989999999999998', false],
    ['args.n * 3 - 1 < 59 && -args.n < -19 && 1 / args.n < 0.06', '19.989999999999998', true],
    ['int(args.n) == 19 && type(args.n) == double && double(args.n) < 20', '19.989999999999998', true],
    ['args.n < 3.14159265358979323846', '3.14', true],
    ['args.n == 1000', '1000.000000000000000000', true],
  ])('%s on %s: %s', (when, n, expected) => expect(answer(when, `{"n":${n}}`)).toBe(expected));
});
