const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
const CREDENTIAL =
  /secret|passw|passphrase|passcode|credential|cookie|signature|authoriz|authentic|(key|token|auth)s?$|^(pass|pwd?|pin|pat|otp|sig|sas|jwt|hmac|dsn|sid|session|bearer|creds?)$/;
/** A name that ends in one of these is a setting about a credential, such as `TOKEN_FILE` or `X-Auth-Mode`. */
const SETTING =
  /^(file|path|dir|directory|folder|url|uri|endpoint|host|mode|type|method|scheme|scopes?|name|version|limit|count|ttl|timeout|enabled|required)$/;

/** Whether the name of a header, query parameter or variable suggests that its value is a credential. */
export function namesCredential(name: string): boolean {
  const words = (name.match(WORD) ?? []).map((word) => word.toLowerCase());
  if (words[0] === 'max' || SETTING.test(words.at(-1) ?? '')) return false;
  return words.some((word) => CREDENTIAL.test(word)) || /^(x ?)?(access ?)?code$/.test(words.join(' '));
}
