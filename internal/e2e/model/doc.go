// Package model holds the real engine to the naive one, on generated days whose files
// come late, wrong and corrected, and has an auditor judge what is paid. It has only tests.
package model
