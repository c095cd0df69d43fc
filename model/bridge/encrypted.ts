import { Secret } from "../value.ts";

/**
 * Stands for a secret that Pulumi encrypted or blinded. Its ciphertext differs at each write, so all of them are one
 * value: that keeps a new ciphertext from being a change, and says nothing about whether two secrets are equal.
 */
export const ENCRYPTED = new Secret("encrypted");
