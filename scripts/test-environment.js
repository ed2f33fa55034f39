import vm from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

/**
 * Jest's environment on an ordinary global object. Jest's own is a proxy, so each mention of `Object` or `Math` is a slow
 * call, and it offers no option for that.
 */
export default class PlainGlobals extends TestEnvironment {
  constructor(...settings) {
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    super(...settings);
    vm.createContext = createContext;
  }
}
