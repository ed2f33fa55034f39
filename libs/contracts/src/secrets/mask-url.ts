import { SECRET_MASK } from '../admin/fields';
import { isSecretSegment, type MaskChoices } from './secret-values';

/** A URL as it may be shown, with `***` for its user-info, its query and each secret segment of its path. */
export function maskUrl(url: string, choices: MaskChoices = {}): string {
  const { protocol, username, password, host, pathname, search } = new URL(url);
  const path = maskPath(pathname, choices);
  if (!username && !password && !search && path === pathname) return url;
  return `${protocol}//${username || password ? `${SECRET_MASK}@` : ''}${host}${path}${search && `?${SECRET_MASK}`}`;
}

export function maskPath(pathname: string, choices: MaskChoices = {}): string {
  return pathname
    .split('/')
    .map((segment, place) => (isSecretSegment(segment, place, choices) ? SECRET_MASK : segment))
    .join('/');
}
