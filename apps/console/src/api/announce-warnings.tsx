import { notifications } from '@mantine/notifications';
import type { Warned } from '@toolgate/contracts';
import { Revealed } from '../ui/revealed';

const MAX_SHOWN = 5;

/** Shows the `warnings` of a save's answer, if it has any, until they are closed. */
export function announceWarnings(answer: unknown): void {
  const { warnings = [] } = (answer ?? {}) as Warned;
  if (warnings.length === 0) return;
  const more = warnings.length > MAX_SHOWN ? [`And ${warnings.length - MAX_SHOWN} more.`] : [];
  notifications.show({
    title: 'Saved with warnings',
    message: [...warnings.slice(0, MAX_SHOWN), ...more].map((warning) => (
      <div key={warning}>
        <Revealed text={warning} />
      </div>
    )),
    role: 'status',
    color: 'yellow',
    // Under a title the text is dimmed, to less contrast than it needs.
    styles: { description: { color: 'var(--mantine-color-text)' } },
    autoClose: false,
    closeButtonProps: { 'aria-label': 'Close the warnings' },
  });
}
