import 'reflect-metadata';
import { RequestMethod } from '@nestjs/common';
import { ROUTES } from '../openapi/routes';
import { GatewayModule } from './gateway.module';

function controllersOf(module: object): any[] {
  const imported = (Reflect.getMetadata('imports', module) ?? []).flatMap(controllersOf);
  return [...new Set([...imported, ...(Reflect.getMetadata('controllers', module) ?? [])])];
}

/** Each handler's route, and whether it takes no key. A route for every method serves only POST. */
function served(): [string, boolean][] {
  return controllersOf(GatewayModule).flatMap((controller: any) =>
    Object.getOwnPropertyNames(controller.prototype)
      .map((name) => controller.prototype[name])
      .filter((handler) => Reflect.hasMetadata('method', handler))
      .map((handler) => {
        const method = RequestMethod[Reflect.getMetadata('method', handler)]!.replace('ALL', 'POST').toLowerCase();
        const steps = [controller, handler].flatMap((owner) => Reflect.getMetadata('path', owner).split('/'));
        const path = steps.filter(Boolean).map((step) => (/^[:*]/.test(step) ? '{}' : step));
        const open = Reflect.getMetadata('__fastify_route_config__', handler)?.open === true;
        return [`${method} /${path.join('/')}`, open];
      }),
  );
}

test('the document has every route, and says rightly which need a key', () => {
  const documented = Object.entries(ROUTES).map(([name, { access }]) => [name.replace(/\{\w+\}/g, '{}'), !!access]);
  expect(documented.sort()).toEqual(served().sort());
});
