// An optional peer, which the build must do without. library.ts has the types of what is used.
declare module '@huggingface/transformers';
