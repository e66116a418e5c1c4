"""Pictures of shattered trees and of the curve α -> sfat_α."""
