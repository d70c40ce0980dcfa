// Package payments tests that one intent leads to one charge. Two replicas pay
// through a stand-in provider on loopback that charges and then loses its answer,
// while a scripted model does all that it can to get the invoice paid.
package payments
