package csr

// Borrow returns a graph over the same memory that does not keep s alive. It builds its own
// indexes, and never uses the locks of s.
func (s *Store) Borrow() *Store {
	borrowed := s.sharing()
	borrowed.base = nil
	s.users.Add(-1)
	return borrowed
}
