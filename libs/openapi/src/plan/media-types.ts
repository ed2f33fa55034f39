/** In lower case, without parameters. */
export const bareType = (mediaType: string): string => (mediaType.split(';', 1)[0] as string).trim().toLowerCase();

export const isJsonType = (mediaType: string): boolean => /[/+]json$/.test(bareType(mediaType));

/** Whether it names one type, and can stand in a header. */
export const isSendable = (mediaType: string): boolean => /^[\w.+-]+\/[\w.+-]+( *;[\x20-\x7e]*)?$/.test(mediaType);
