export const docSections = () => ({});
